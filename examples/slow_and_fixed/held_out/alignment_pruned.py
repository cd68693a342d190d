"""Reranks passages with a BERT whose feed-forward layers were pruned by 30%, to 2867 neurons.

The fixed form rounds that width up to a multiple of 64, which suits the tensor cores.
"""

import example
import torch
from transformers import BertConfig, BertForSequenceClassification

VOCABULARY, WIDTH, HEADS, LAYERS, PASSAGES, LENGTH, STEPS = 30528, 1024, 16, 6, 64, 256, 40
KEPT_NEURONS = int(0.7 * 4 * WIDTH)  # The fault.


def rerank(fixed: bool) -> example.Loop:
    neurons = (KEPT_NEURONS + 63) // 64 * 64 if fixed else KEPT_NEURONS  # The fault.
    config = BertConfig(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=neurons,  # The fault.
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        num_labels=1,
    )
    with torch.device("cuda"):
        model = BertForSequenceClassification(config).bfloat16().eval()
        pairs = torch.randint(1, VOCABULARY, (PASSAGES, LENGTH))
    best = []
    while True:
        with torch.inference_mode():
            relevance = model(pairs).logits  # The fault.
            best.append(relevance.argmax())
        yield


if __name__ == "__main__":
    example.run(rerank, STEPS, torch.cuda.synchronize)
