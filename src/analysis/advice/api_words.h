// What advice calls things in the API of the trace's devices.
#pragma once

#include <string_view>

#include "store/trace.h"

namespace wg::analysis::explain {

// The defaults are CUDA's.
struct ApiWords {
  std::string_view api = "cuda";
  std::string_view graph = "a CUDA graph";
  std::string_view graph_in_pytorch =
      " In PyTorch, use torch.cuda.graph or torch.compile(mode=\"reduce-overhead\").";
  std::string_view pinning = "with cudaMallocHost, or pin them with cudaHostRegister";
  std::string_view pool = "a pool such as cudaMallocAsync's";
  std::string_view prefetch = "cudaMemPrefetchAsync";
  std::string_view narrow_products =
      "as cublasGemmEx does with CUDA_R_16BF inputs. CUBLAS_TF32_TENSOR_OP_MATH gains much of it "
      "with no change of types";
  std::string_view torch_device = "cuda";
  std::string_view matrix_units = "tensor cores";
  std::string_view multiprocessor = "multiprocessor";
  std::string_view warp = "warp";
  std::string_view block = "block";
};

// Those of the first device.
const ApiWords& WordsFor(const store::Trace& trace);

}  // namespace wg::analysis::explain
