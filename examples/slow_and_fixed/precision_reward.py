"""Trains a Qwen2 reward model on pairs of answers in float32, with TF32 but no mixed precision.

The fixed form runs the forward pass under `torch.autocast` with bfloat16.
"""

import example
import torch
import torch.nn.functional as F
from transformers import Qwen2Config, Qwen2ForSequenceClassification

VOCABULARY, WIDTH, HEADS, LAYERS, PAIRS, LENGTH, STEPS = 32000, 2560, 20, 3, 4, 512, 20


def train(fixed: bool) -> example.Loop:
    torch.set_float32_matmul_precision("high")
    config = Qwen2Config(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=6912,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        num_key_value_heads=HEADS,
        num_labels=1,
        pad_token_id=0,
    )
    with torch.device("cuda"):
        model = Qwen2ForSequenceClassification(config).train()
        tokens = torch.randint(1, VOCABULARY, (2 * PAIRS, LENGTH))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)
    while True:
        with torch.autocast("cuda", torch.bfloat16, enabled=fixed):  # The fault.
            rewards = model(tokens).logits  # The fault.
        chosen, rejected = rewards.float().chunk(2)
        loss = -F.logsigmoid(chosen - rejected).mean()
        loss.backward()  # The fault.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
