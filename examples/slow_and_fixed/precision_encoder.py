"""Trains a transformer text classifier in float32, so its matrix products miss the tensor cores.

The fixed form uses mixed precision: the forward pass runs under bfloat16 autocast.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

VOCABULARY, WIDTH, HEADS, LAYERS, CLASSES = 8192, 768, 12, 4, 16
BATCH, LENGTH, STEPS = 96, 128, 25


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.zeros(LENGTH, WIDTH))
        layer = nn.TransformerEncoderLayer(
            WIDTH, HEADS, 4 * WIDTH, activation="gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.encoder(self.words(tokens) + self.positions)  # The fault: float32 layers.
        return self.head(hidden.mean(dim=1))


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = Classifier()
        tokens = torch.randint(VOCABULARY, (BATCH, LENGTH))
        labels = torch.randint(CLASSES, (BATCH,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        with torch.autocast("cuda", torch.bfloat16, enabled=fixed):  # The fault: it is off.
            loss = F.cross_entropy(model(tokens), labels)  # The fault.
        loss.backward()  # The fault: the gradients are float32 products too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
