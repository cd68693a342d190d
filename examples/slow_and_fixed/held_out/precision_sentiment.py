"""Fine-tunes a Hugging Face BERT classifier in float32, which leaves the Tensor Cores idle.

The fixed form runs the forward pass under `torch.autocast` with bfloat16.
"""

import example
import torch
from transformers import BertConfig, BertForSequenceClassification

WIDTH, HEADS, LAYERS, VOCABULARY, CLASSES = 512, 8, 4, 30528, 8
BATCH, LENGTH, STEPS = 160, 128, 20


def train(fixed: bool) -> example.Loop:
    config = BertConfig(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        intermediate_size=4 * WIDTH,
        num_labels=CLASSES,
    )
    with torch.device("cuda"):
        model = BertForSequenceClassification(config).train()  # The fault: float32 weights.
        reviews = torch.randint(VOCABULARY, (BATCH, LENGTH))
        ratings = torch.randint(CLASSES, (BATCH,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=True)
    while True:
        with torch.autocast("cuda", dtype=torch.bfloat16, enabled=fixed):  # The fault.
            loss = model(input_ids=reviews, labels=ratings).loss  # The fault.
        loss.backward()  # The fault: the backward pass is in float32 too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
