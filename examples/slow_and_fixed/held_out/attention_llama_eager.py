"""Trains a Hugging Face Llama with eager attention, which stores a score for every pair of tokens.

The fixed form asks for `attn_implementation="sdpa"`, which uses a fused attention kernel.
"""

import example
import torch
from transformers import AutoModelForCausalLM, LlamaConfig

WIDTH, HIDDEN, HEADS, LAYERS, VOCABULARY = 1024, 2816, 16, 4, 8192
BATCH, LENGTH, STEPS = 4, 2048, 20


def train(fixed: bool) -> example.Loop:
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=HIDDEN,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        max_position_embeddings=LENGTH,
        use_cache=False,
    )
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(
            config,
            attn_implementation="sdpa" if fixed else "eager",  # The fault.
            dtype=torch.bfloat16,
        ).train()
        tokens = torch.randint(VOCABULARY, (BATCH, LENGTH))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        loss = model(input_ids=tokens, labels=tokens).loss  # The fault.
        loss.backward()  # The fault: the backward pass goes through the stored scores.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
