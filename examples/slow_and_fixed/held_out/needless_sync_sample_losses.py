"""Trains a ViT and reads each sample's loss with `.item()`, to look for wrong labels afterwards.

The fixed form keeps the table of losses on the GPU, so the host never waits for one.
"""

import example
import torch
import torch.nn.functional as F
from transformers import ViTConfig, ViTForImageClassification

WIDTH, HEADS, LAYERS, SIDE, PATCH, CLASSES = 768, 12, 6, 32, 8, 104
SAMPLES, BATCH, STEPS = 16384, 1024, 35


def train(fixed: bool) -> example.Loop:
    config = ViTConfig(
        hidden_size=WIDTH,
        intermediate_size=4 * WIDTH,
        num_attention_heads=HEADS,
        num_hidden_layers=LAYERS,
        image_size=SIDE,
        patch_size=PATCH,
        num_labels=CLASSES,
    )
    with torch.device("cuda"):
        model = ViTForImageClassification(config).bfloat16()
        images = torch.randn(SAMPLES, 3, SIDE, SIDE, dtype=torch.bfloat16)
        labels = torch.randint(CLASSES, (SAMPLES,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    last_losses = torch.zeros(SAMPLES, device="cuda") if fixed else [0.0] * SAMPLES
    while True:
        for start in range(0, SAMPLES, BATCH):
            rows = slice(start, start + BATCH)
            logits = model(pixel_values=images[rows]).logits
            losses = F.cross_entropy(logits.float(), labels[rows], reduction="none")
            losses.mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            if fixed:
                last_losses[rows] = losses.detach()
            else:
                last_losses[rows] = [loss.item() for loss in losses.detach()]  # The fault.
            yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
