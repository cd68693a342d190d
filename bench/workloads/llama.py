"""Trains a Llama of 300 million random weights, with the small faults of an everyday script.

It reads the loss back in each step, copies from pageable memory, and uses the default AdamW.
Prints the mean milliseconds a step after warm-up.
"""

import argparse
import os
import time

import gpu_turn
import torch
from torch.utils.data import DataLoader, Dataset
from transformers import LlamaConfig, LlamaForCausalLM

VOCABULARY, BATCH, LENGTH, WARM_UP_STEPS = 32_000, 8, 1024, 6


class Tokens(Dataset[torch.Tensor]):
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def __len__(self) -> int:
        return BATCH * self.steps

    def __getitem__(self, index: int) -> torch.Tensor:
        generator = torch.Generator().manual_seed(index)
        return torch.randint(0, VOCABULARY, (LENGTH,), generator=generator)


def build() -> LlamaForCausalLM:
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=1536,
        intermediate_size=4096,
        num_hidden_layers=8,
        num_attention_heads=12,
        num_key_value_heads=4,
        max_position_embeddings=2048,
    )
    torch.manual_seed(0)
    with torch.device("cuda"):
        return LlamaForCausalLM(config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30, help="with warm-up (default: 30)")
    parser.add_argument("--fused", action="store_true", help="use the fused AdamW")
    parser.add_argument("--compile", metavar="MODE", help="a mode of torch.compile, as 'default'")
    options = parser.parse_args()
    if options.steps <= WARM_UP_STEPS:
        parser.error(f"--steps must exceed the {WARM_UP_STEPS} steps of warm-up")
    gpu_turn.wait("torch._dynamo")
    if os.environ.get("MEMORY_HISTORY"):
        torch.cuda.memory._record_memory_history()  # noqa: SLF001
    model = build()
    net = torch.compile(model, mode=options.compile) if options.compile else model
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=options.fused or None)
    for step, batch in enumerate(DataLoader(Tokens(options.steps), BATCH, num_workers=2)):
        if step == WARM_UP_STEPS:
            torch.cuda.synchronize()
            start = time.perf_counter()
        ids = batch.to("cuda")
        with torch.autocast("cuda", dtype=torch.bfloat16):
            output = net(input_ids=ids, labels=ids, use_cache=False)
        output.loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        loss = output.loss.item()
        if step == options.steps - 1:  # Inside the loop, whose end waits for the loader's workers.
            torch.cuda.synchronize()
            step_ms = (time.perf_counter() - start) * 1e3 / (options.steps - WARM_UP_STEPS)
    print(f"mean_ms_per_step={step_ms:.3f} all_steps={options.steps} loss={loss:.5f}")


if __name__ == "__main__":
    main()
