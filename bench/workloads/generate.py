"""Greedy generation with a small Llama, until its standard input ends.

It prints "ready", and at the end "done" if every answer was the same as the first. For each line
of input, it prints how much of the GPU's memory is free.
"""

import sys
import threading

import torch
from transformers import LlamaConfig, LlamaForCausalLM


def answer_lines(ended: threading.Event) -> None:
    for _ in sys.stdin:
        print(torch.cuda.mem_get_info()[0], flush=True)
    ended.set()


def main() -> None:
    torch.manual_seed(0)
    config = LlamaConfig(
        hidden_size=512, intermediate_size=1024, num_hidden_layers=4, num_attention_heads=8
    )
    model = LlamaForCausalLM(config).cuda().eval()
    prompt = torch.randint(0, config.vocab_size, (2, 32), device="cuda")

    def generate() -> torch.Tensor:
        tokens: torch.Tensor = model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            min_new_tokens=24,
            max_new_tokens=24,
            do_sample=False,
            pad_token_id=0,
        )
        return tokens

    first = generate()
    ended = threading.Event()
    threading.Thread(target=answer_lines, args=(ended,), daemon=True).start()
    print("ready", flush=True)
    while not ended.is_set():
        if not torch.equal(generate(), first):
            sys.exit("an answer differs from the first")
    print("done")


if __name__ == "__main__":
    main()
