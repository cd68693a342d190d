"""Fine-tunes DistilBERT on reviews that the training process itself splits into word pieces.

The fixed form gives the `DataLoader` workers, which tokenize while the GPU trains.
"""

import itertools
import random
import string
from collections.abc import Iterator

import example
import torch
from torch.utils.data import DataLoader, Dataset
from transformers import DistilBertConfig, DistilBertForSequenceClassification

LAYERS, RATINGS, BATCH, TOKENS, WORKERS, STEPS = 3, 5, 128, 256, 6, 30


class Reviews(Dataset[tuple[torch.Tensor, int]]):
    def __init__(self) -> None:
        letters, generator = string.ascii_lowercase, random.Random(0)
        pieces = [*letters, *map("".join, itertools.product(letters, repeat=2))]
        pieces += [f"##{piece}" for piece in pieces]
        self.vocabulary = {piece: index for index, piece in enumerate(pieces)}
        words = ["".join(generator.choices(letters, k=3 + i % 10)) for i in range(4096)]
        self.texts = [" ".join(generator.choices(words, k=TOKENS)) for _ in range(256)]

    def __len__(self) -> int:
        return 100_000

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        pieces = self.tokenize(self.texts[index % len(self.texts)])  # The fault.
        return torch.tensor(list(itertools.islice(pieces, TOKENS))), index % RATINGS  # The fault.

    def tokenize(self, text: str) -> Iterator[int]:
        """Splits each word into the longest pieces that the vocabulary has."""
        for word in text.lower().split():  # The fault.
            start, end = 0, len(word)  # The fault.
            while start < end:  # The fault.
                piece = f"##{word[start:end]}" if start else word[:end]  # The fault.
                if piece in self.vocabulary:  # The fault.
                    yield self.vocabulary[piece]  # The fault.
                    start, end = end, len(word)  # The fault.
                else:
                    end -= 1  # The fault.


def train(fixed: bool) -> example.Loop:
    reviews = Reviews()
    config = DistilBertConfig(
        vocab_size=len(reviews.vocabulary), n_layers=LAYERS, num_labels=RATINGS, pad_token_id=None
    )
    with torch.device("cuda"):
        model = DistilBertForSequenceClassification(config).bfloat16().train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)
    workers = WORKERS if fixed else 0  # The fault.
    loader = DataLoader(reviews, BATCH, num_workers=workers, pin_memory=True)  # The fault.
    for batch in loader:  # The fault.
        tokens, ratings = (tensor.cuda(non_blocking=True) for tensor in batch)
        optimizer.zero_grad()
        model(input_ids=tokens, labels=ratings).loss.backward()
        optimizer.step()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
