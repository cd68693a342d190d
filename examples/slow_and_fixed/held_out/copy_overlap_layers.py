"""Streams each layer's weights from pinned memory on the compute stream, so the kernels wait.

The fixed form copies on a second stream, which loads a layer while the one before it runs.
"""

import example
import torch
import torch.nn.functional as F

WIDTH, LAYERS, TOKENS, STEPS = 4096, 8, 16384, 55


class Slot:
    """Room on the GPU for one layer, with the events that order its writer and its reader."""

    def __init__(self) -> None:
        self.weight = torch.empty(WIDTH, WIDTH, dtype=torch.bfloat16, device="cuda")
        self.loaded = torch.cuda.Event()
        self.used = torch.cuda.Event()
        self.used.record()


def load_layer() -> torch.Tensor:
    weight = torch.randn(WIDTH, WIDTH, dtype=torch.bfloat16, device="cuda") * (2 / WIDTH) ** 0.5
    return torch.empty(weight.shape, dtype=weight.dtype, pin_memory=True).copy_(weight)


def infer(fixed: bool) -> example.Loop:
    layers = [load_layer() for _ in range(LAYERS)]
    tokens = torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16, device="cuda")
    slots = [Slot(), Slot()]
    compute_stream = torch.cuda.current_stream()
    copy_stream = torch.cuda.Stream() if fixed else compute_stream  # The fault.
    while True:
        x = tokens
        for index, layer in enumerate(layers):
            slot = slots[index % len(slots)]
            with torch.cuda.stream(copy_stream):  # The fault.
                copy_stream.wait_event(slot.used)
                slot.weight.copy_(layer, non_blocking=True)  # The fault.
                slot.loaded.record()
            compute_stream.wait_event(slot.loaded)
            x = F.relu(F.linear(x, slot.weight), inplace=True)
            slot.used.record()
        yield


if __name__ == "__main__":
    example.run(infer, STEPS, torch.cuda.synchronize)
