// Names CUDA streams with no GPU: it holds a probe of its own, and stands in for the CUDA back end.
#include <nvtx3/nvToolsExt.h>

#include "probe/stream_lookup.h"

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int main() {
  wg::probe::cuda_stream_number = [](void* stream, std::string_view) -> std::optional<uint32_t> {
    const auto handle = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(stream));
    return handle <= 4 ? 100 + handle : 0;
  };
  if (InitializeInjectionNvtx2(nvtxGetExportTable_v3) == 0) return 1;
  // The functions that call these need CUDA's headers.
  const auto stream = [](uintptr_t handle) { return reinterpret_cast<void*>(handle); };
  nvtxGlobals_v3.nvtxNameCuStreamA_impl_fnptr(stream(1), "driver A");
  nvtxGlobals_v3.nvtxNameCuStreamW_impl_fnptr(stream(2), L"driver W");
  nvtxGlobals_v3.nvtxNameCudaStreamA_impl_fnptr(stream(3), "runtime A");
  nvtxGlobals_v3.nvtxNameCudaStreamW_impl_fnptr(stream(4), L"runtime W");
  nvtxGlobals_v3.nvtxNameCudaStreamA_impl_fnptr(stream(5), "unknown");
  return 0;
}
