"""Labels documents, and brings each batch's labels to the host at once, though nothing reads them.

The host waits for the GPU, which then waits while the next batch is tokenized. The fixed form keeps
the labels on the GPU, to be fetched together at the end, so the two work at the same time.
"""

import random

import example
import torch
from torch import nn

VOCABULARY, WIDTH, HEADS, LAYERS, CLASSES = 16384, 768, 12, 8, 32
DOCUMENTS, BATCH, LENGTH, STEPS = 1024, 256, 128, 50


def tokenize(texts: list[str], ids: dict[str, int]) -> torch.Tensor:
    rows = [[ids.get(word, 0) for word in text.lower().split()] for text in texts]
    return torch.tensor(rows, dtype=torch.int64).pin_memory()


def label(fixed: bool) -> example.Loop:
    generator = random.Random(0)
    words = [f"word{i}" for i in range(VOCABULARY)]
    ids = {word: i for i, word in enumerate(words)}
    corpus = [" ".join(generator.choices(words, k=LENGTH)) for _ in range(DOCUMENTS)]
    with torch.device("cuda"):
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, batch_first=True)
        encoder = nn.Sequential(
            nn.Embedding(VOCABULARY, WIDTH), nn.TransformerEncoder(layer, LAYERS)
        )
        head = nn.Linear(WIDTH, CLASSES, dtype=torch.bfloat16)
    encoder.bfloat16().eval()
    results: list[torch.Tensor] = []
    while True:
        for start in range(0, DOCUMENTS, BATCH):
            tokens = tokenize(corpus[start : start + BATCH], ids).to("cuda", non_blocking=True)
            with torch.inference_mode():
                labels = head(encoder(tokens).mean(dim=1)).argmax(dim=1)
            results.append(labels if fixed else labels.cpu())  # The fault.
            yield


if __name__ == "__main__":
    example.run(label, STEPS, torch.cuda.synchronize)
