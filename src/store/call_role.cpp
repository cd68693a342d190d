#include "store/call_role.h"

#include <utility>

#include "base/wildcard.h"

namespace wg::store {

CallRole RoleOfCall(std::string_view name) {
  using enum CallRole;
  // The first match counts.
  // clang-format off
  static constexpr std::pair<std::string_view, CallRole> kRules[] = {
    // Level Zero, and SYCL's Unified Runtime.
    {"zeCommand*Synchronize", kStreamSync}, {"urQueueFinish", kStreamSync},
    {"ze*HostSynchronize", kEventSync}, {"urEventWait", kEventSync}, {"ze*QueryStatus", kEventPoll},
    {"ze*AppendMemoryCopy*", kAsyncCopy}, {"ze*AppendImageCopy*", kAsyncCopy},
    {"urEnqueueUSMMemcpy*", kAsyncCopy}, {"ze*AppendMemoryFill", kLaunch},
    {"urEnqueueUSMFill*", kLaunch}, {"ze*ExecuteCommandLists", kLaunch},
    {"ze*AppendCommandLists*", kLaunch}, {"urUSM*Alloc", kAllocate}, {"zeInit*", kLoad},
    {"zeContextCreate*", kLoad}, {"zeModuleCreate", kLoad}, {"zeKernelCreate", kLoad},
    // CUDA, HIP and OpenCL.
    {"*DeviceSynchronize", kDeviceSync}, {"*ThreadSynchronize", kDeviceSync},
    {"*CtxSynchronize", kDeviceSync}, {"*StreamSynchronize", kStreamSync},
    {"clFinish", kStreamSync}, {"*EventSynchronize", kEventSync}, {"clWaitForEvents", kEventSync},
    {"*EventRecord*", kEventRecord}, {"*StreamWaitEvent", kStreamWait},
    {"*EventQuery", kEventPoll}, {"*StreamQuery", kStreamPoll},
    {"*CtxRecordEvent", kContextRecord}, {"*CtxWaitEvent", kContextWait},
    {"*LaunchHostFunc", kHostFunction}, {"*StreamAddCallback", kHostFunction},
    {"*StreamWaitValue*", kValueWait}, {"*StreamBatchMemOp", kValueWait},
    {"*WaitExternalSemaphoresAsync", kValueWait}, {"*Synchronize", kDeviceSync},
    {"*GraphAdd*", kOther}, {"*NodeSetParams", kOther},
    {"*MemBatchDecompress*", kAsyncCopy}, {"*Memcpy*Async*", kAsyncCopy},
    {"*Memcpy*", kCopy}, {"clEnqueueRead*", kCopy}, {"clEnqueueWrite*", kCopy},
    {"clEnqueueCopy*", kCopy}, {"clEnqueue*Map*", kCopy}, {"clEnqueue*Unmap*", kCopy},
    {"*Launch*", kLaunch}, {"*Memset*", kLaunch}, {"*MemPrefetch*", kLaunch},
    {"*MemDiscard*", kLaunch}, {"clEnqueue*", kLaunch}, {"clFlush", kLaunch},
    {"*Malloc*", kAllocate}, {"*MemAlloc*", kAllocate}, {"*HostAlloc", kAllocate},
    {"*HostRegister", kAllocate}, {"*MemCreate", kAllocate}, {"*MemMap", kAllocate},
    {"*MemSetAccess", kAllocate}, {"*Array*Create", kAllocate}, {"clCreateBuffer*", kAllocate},
    {"clCreateImage*", kAllocate}, {"clSVMAlloc", kAllocate},
    {"*Free*Async*", kAsyncFree}, {"clReleaseMemObject", kAsyncFree},
    {"*Free*", kFree}, {"*HostUnregister", kFree}, {"*MemRelease", kFree}, {"*MemUnmap", kFree},
    {"*ArrayDestroy", kFree},
    {"*Unload", kLoad}, {"*ModuleLoad*", kLoad}, {"*LibraryLoad*", kLoad},
    {"*FuncLoad", kLoad}, {"cuLink*", kLoad},
    {"*ModuleGetFunction", kLoad}, {"cuLibraryGet*", kLoad}, {"*FuncGetAttribute*", kLoad},
    {"*FuncSetAttribute", kLoad}, {"*GraphInstantiate*", kLoad}, {"*GraphUpload", kLoad},
    {"cuInit", kLoad}, {"*InitDevice", kLoad}, {"*CtxCreate", kLoad}, {"*CtxRetain", kLoad},
    {"clCreateContext*", kLoad}, {"cl*Program*", kLoad}, {"clCreateKernel*", kLoad},
  };
  // clang-format on
  for (const auto& [pattern, role] : kRules) {
    if (wildcard::Matches(pattern, name)) return role;
  }
  return kOther;
}

}  // namespace wg::store
