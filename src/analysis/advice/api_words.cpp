#include "analysis/advice/api_words.h"

#include <array>

#include "store/scan.h"

namespace wg::analysis::explain {
namespace {

constexpr std::array kApiWords{
    ApiWords{},
    // PyTorch for ROCm keeps CUDA's names.
    ApiWords{.api = "hip",
             .graph = "a HIP graph",
             .pinning = "with hipHostMalloc, or pin them with hipHostRegister",
             .pool = "a pool such as hipMallocAsync's",
             .prefetch = "hipMemPrefetchAsync",
             .narrow_products = "as hipblasGemmEx does with HIP_R_16BF inputs",
             .matrix_units = "matrix cores",
             .multiprocessor = "compute unit",
             .warp = "wavefront"},
    ApiWords{.api = "level_zero",
             .graph = "a SYCL graph or a Level Zero command list",
             .graph_in_pytorch = " In PyTorch, use torch.compile.",
             .pinning = "with sycl::malloc_host or zeMemAllocHost",
             .pool = "a pool",
             .prefetch = "sycl::queue::prefetch or zeCommandListAppendMemoryPrefetch",
             .narrow_products = "as oneMKL's gemm does with bfloat16 inputs",
             .torch_device = "xpu",
             .matrix_units = "XMX engines",
             .multiprocessor = "Xe core",
             .warp = "sub-group",
             .block = "work-group"},
    ApiWords{.api = "opencl",
             .graph = "a command buffer (cl_khr_command_buffer)",
             .graph_in_pytorch = "",
             .pinning = "with CL_MEM_ALLOC_HOST_PTR, and map them",
             .pool = "a pool",
             .prefetch = "clEnqueueSVMMigrateMem",
             .narrow_products = "as a BLAS library's half-precision GEMM does",
             .matrix_units = "matrix units",
             .multiprocessor = "compute unit",
             .warp = "sub-group",
             .block = "work-group"},
};

}  // namespace

const ApiWords& WordsFor(const store::Trace& trace) {
  for (const auto& device : store::ReadAll<store::DeviceRow>(trace)) {
    for (const ApiWords& words : kApiWords) {
      if (words.api == device.api.view) return words;
    }
  }
  return kApiWords[0];
}

}  // namespace wg::analysis::explain
