#pragma once

#include <cuda.h>

#include "os/library.h"

namespace wg::probe::cuda {

// For a rare call. The arguments must have exactly its types.
template <class... Args>
CUresult CallDriver(const char* name, Args... args) {
  const auto driver = os::Library::Load("libcuda.so.1");
  return driver ? driver->Call(CUDA_ERROR_NOT_FOUND, name, args...) : CUDA_ERROR_NOT_FOUND;
}

// Makes a context current for a while, on a thread that may have another, or none.
class InContext {
 public:
  explicit InContext(void* context)
      : pushed_(CallDriver("cuCtxPushCurrent_v2", context) == CUDA_SUCCESS) {}
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (void* popped = nullptr; pushed_) CallDriver("cuCtxPopCurrent_v2", &popped);
  }

 private:
  bool pushed_;
};

// What the probe asks of the driver from inside the program's calls. Every driver for CUDA 12 has
// them all, but for the last two.
struct DriverCalls {
  static DriverCalls Load() {
    DriverCalls calls;
    const auto driver = os::Library::Load("libcuda.so.1");
    if (!driver) return calls;
    driver->Bind("cuMemAlloc_v2", calls.allocate);
    driver->Bind("cuMemsetD32Async", calls.fill);
    driver->Bind("cuStreamGetCtx", calls.get_stream_context);
    driver->Bind("cuThreadExchangeStreamCaptureMode", calls.exchange_capture_mode);
    driver->Bind("cuStreamIsCapturing", calls.is_capturing);
    driver->Bind("cuCtxGetDevice", calls.get_device);
    driver->Bind("cuPointerGetAttributes", calls.get_pointer_attributes);
    driver->Bind("cuGraphMemcpyNodeGetParams", calls.get_copy);
    driver->Bind("cuGraphGetNodes", calls.get_nodes);
    driver->Bind("cuGraphNodeGetType", calls.get_node_type);
    driver->Bind("cuGraphChildGraphNodeGetGraph", calls.get_child_graph);
    driver->Bind("cuGraphMemAllocNodeGetParams", calls.get_allocation);
    driver->Bind("cuGraphMemFreeNodeGetParams", calls.get_free);
    driver->Bind("cuGraphBatchMemOpNodeGetParams", calls.get_memory_operations);
    driver->Bind("cuGraphKernelNodeGetParams_v2", calls.get_kernel);
    driver->Bind("cuFuncGetName", calls.get_function_name);
    driver->Bind("cuKernelGetName", calls.get_kernel_name);
    return calls;
  }

  decltype(&cuMemAlloc) allocate = nullptr;
  decltype(&cuMemsetD32Async) fill = nullptr;
  decltype(&cuStreamGetCtx) get_stream_context = nullptr;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode = nullptr;
  decltype(&cuStreamIsCapturing) is_capturing = nullptr;
  CUresult (*get_device)(CUdevice*) = nullptr;
  decltype(&cuPointerGetAttributes) get_pointer_attributes = nullptr;
  decltype(&cuGraphMemcpyNodeGetParams) get_copy = nullptr;
  decltype(&cuGraphGetNodes) get_nodes = nullptr;
  decltype(&cuGraphNodeGetType) get_node_type = nullptr;
  decltype(&cuGraphChildGraphNodeGetGraph) get_child_graph = nullptr;
  decltype(&cuGraphMemAllocNodeGetParams) get_allocation = nullptr;
  decltype(&cuGraphMemFreeNodeGetParams) get_free = nullptr;
  decltype(&cuGraphBatchMemOpNodeGetParams) get_memory_operations = nullptr;
  decltype(&cuGraphKernelNodeGetParams) get_kernel = nullptr;
  CUresult (*get_function_name)(const char**, CUfunction) = nullptr;
  CUresult (*get_kernel_name)(const char**, CUkernel) = nullptr;
};

}  // namespace wg::probe::cuda
