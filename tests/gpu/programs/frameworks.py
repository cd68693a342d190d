"""Small jobs in Python's GPU frameworks. The argument names the case."""

import os
import sys


def ranges():
    import torch

    x = torch.ones(1024, device="cuda")
    torch.cuda.nvtx.range_push("outer")
    for _ in range(3):
        x.sin_()
    with torch.cuda.nvtx.range("inner"):
        for _ in range(5):
            x.cos_()
    torch.cuda.nvtx.range_pop()
    x.tanh_()
    torch.cuda.synchronize()


def distributed():
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    x = torch.ones(1024, device="cuda")
    for _ in range(10 * (dist.get_rank() + 1)):
        x.sin_()
    dist.all_reduce(x)
    torch.cuda.synchronize()
    dist.destroy_process_group()


def loader():
    import torch

    class Items(torch.utils.data.Dataset):
        def __len__(self):
            return 40

        def __getitem__(self, index):
            with torch.cuda.nvtx.range("item"):
                return torch.full((8,), float(index))

    torch.zeros(1, device="cuda")
    batches = torch.utils.data.DataLoader(
        Items(), batch_size=4, num_workers=2, pin_memory=True, multiprocessing_context="fork"
    )
    for batch in batches:
        batch.cuda().sin_()
    torch.cuda.synchronize()


def own_profiler():
    """Prints how many kernels the program's own profiler saw."""
    import torch

    x = torch.ones(1024, device="cuda")
    for _ in range(10):
        x.sin_()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(20):
            x.cos_()
        torch.cuda.synchronize()
    for _ in range(30):
        x.tanh_()
    torch.cuda.synchronize()
    print(sum("cos_kernel" in event.name for event in profile.events()))


def with_cupy():
    import cupy

    double = cupy.ElementwiseKernel("float32 x", "float32 y", "y = 2 * x", "cupy_double")
    x = cupy.ones(1024, dtype=cupy.float32)
    for _ in range(7):
        x = double(x)
    print(float(x[0]))


def with_triton():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Triton looks names up in the module.

    @triton.jit
    def triton_double(pointer):
        at = pointer + tl.arange(0, 1024)
        tl.store(at, 2 * tl.load(at))

    x = torch.ones(1024, device="cuda")
    for _ in range(7):
        triton_double[(1,)](x)
    print(float(x[0]))


if __name__ == "__main__":
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    globals()[sys.argv[1]]()
