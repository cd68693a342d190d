"""Evaluates a BERT intent classifier, and fills its confusion matrix with two `item()`s a sentence.

The fixed form keeps the matrix on the GPU, so the host never waits for a prediction.
"""

import itertools

import example
import torch
from transformers import BertConfig, BertForSequenceClassification

INTENTS, BATCH, TOKENS, STEPS = 64, 512, 48, 40


def evaluate(fixed: bool) -> example.Loop:
    config = BertConfig(num_labels=INTENTS, pad_token_id=None)
    with torch.device("cuda"):
        model = BertForSequenceClassification(config).bfloat16().eval()
        sentences = torch.randint(config.vocab_size, (8, BATCH, TOKENS))
        intents = torch.randint(INTENTS, (8, BATCH))
        ones = torch.ones(BATCH, dtype=torch.int64)
        confusion = torch.zeros(INTENTS * INTENTS, dtype=torch.int64) if fixed else [0] * INTENTS**2
    for tokens, labels in itertools.cycle(zip(sentences, intents, strict=True)):
        with torch.no_grad():
            predictions = model(input_ids=tokens).logits.argmax(dim=1)
        if fixed:
            confusion.index_add_(0, labels * INTENTS + predictions, ones)  # type: ignore[union-attr]
        else:
            for label, prediction in zip(labels, predictions, strict=True):  # The fault.
                confusion[label.item() * INTENTS + prediction.item()] += 1  # The fault.
        yield


if __name__ == "__main__":
    example.run(evaluate, STEPS, torch.cuda.synchronize)
