"""Kernels that are compiled at run time, each with a scattered load that must rank first."""

import cupy
import torch
import triton
import triton.language as tl

COUNT = 1 << 26

NVRTC_SOURCE = """
extern "C" __global__ void nvrtc_gather(const float* in, float* out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[(i * 4099u) & ((1 << 26) - 1)];
  out[i] = value * 2;
}
"""


@triton.jit
def fetch(source, at):
    return tl.load(source + ((at * 4099) & ((1 << 26) - 1)))  # top: triton_gather


@triton.jit
def triton_gather(source, target):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    value = fetch(source, at)
    tl.store(target + at, value * 2)


source = torch.ones(COUNT, device="cuda")
target = torch.empty_like(source)
nvrtc_gather = cupy.RawKernel(NVRTC_SOURCE, "nvrtc_gather", options=("-lineinfo",))
for _ in range(20):
    triton_gather[(COUNT // 1024,)](source, target)
    nvrtc_gather((COUNT // 256,), (256,), (source.data_ptr(), target.data_ptr()))
print(float(target[0]))
