"""Fine-tunes a wide Hugging Face ViT with the default AdamW, which makes many passes over memory.

The fixed form passes `fused=True`, which updates each weight in a single pass.
"""

import example
import torch
from transformers import ViTConfig, ViTForImageClassification

WIDTH, HEADS, LAYERS, CLASSES, BATCH, SIDE, STEPS = 2560, 20, 3, 200, 8, 224, 55


def train(fixed: bool) -> example.Loop:
    config = ViTConfig(
        hidden_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        intermediate_size=4 * WIDTH,
        image_size=SIDE,
        num_labels=CLASSES,
    )
    with torch.device("cuda"):
        model = ViTForImageClassification(config).train()
        images = torch.randn(BATCH, 3, SIDE, SIDE)
        labels = torch.randint(CLASSES, (BATCH,))
    fused = True if fixed else None  # The fault: the default is the foreach implementation.
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=fused)  # The fault.
    while True:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = model(pixel_values=images, labels=labels).loss
        loss.backward()
        optimizer.step()  # The fault.
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
