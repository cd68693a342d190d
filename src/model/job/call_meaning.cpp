#include "model/job/call_meaning.h"

namespace wg::model {
namespace {

CallKind KindOfCall(std::string_view name) {
  using enum CallKind;
  // The first match counts.
  // clang-format off
  static constexpr std::pair<std::string_view, CallKind> kRules[] = {
    {"*DeviceSynchronize", kDeviceSync}, {"*ThreadSynchronize", kDeviceSync},
    {"*CtxSynchronize", kDeviceSync}, {"*StreamSynchronize", kStreamSync},
    {"clFinish", kStreamSync}, {"*EventSynchronize", kEventSync}, {"clWaitForEvents", kEventSync},
    {"*EventRecord*", kRecord}, {"*StreamWaitEvent", kStreamWait},
    {"*EventQuery", kEventSync}, {"*StreamQuery", kStreamSync},
    {"*CtxRecordEvent", kRecord}, {"*CtxWaitEvent", kStreamWait},
    {"*LaunchHostFunc", kHostFunction}, {"*StreamAddCallback", kHostFunction},
    {"*StreamWaitValue*", kValueWait}, {"*StreamBatchMemOp", kValueWait},
    {"*WaitExternalSemaphoresAsync", kValueWait},
    {"*GraphAdd*", kOther}, {"*NodeSetParams", kOther}, {"*MemBatchDecompress*", kCopy},
    {"*Memcpy*", kCopy}, {"clEnqueueRead*", kCopy}, {"clEnqueueWrite*", kCopy},
    {"clEnqueueCopy*", kCopy}, {"clEnqueue*Map*", kCopy}, {"clEnqueue*Unmap*", kCopy},
    {"*Launch*", kLaunch}, {"*Memset*", kLaunch}, {"*MemPrefetch*", kLaunch},
    {"*MemDiscard*", kLaunch}, {"clEnqueue*", kLaunch}, {"clFlush", kLaunch},
    {"*Malloc*", kAllocate}, {"*MemAlloc*", kAllocate}, {"*HostAlloc", kAllocate},
    {"*HostRegister", kAllocate}, {"*MemCreate", kAllocate}, {"*MemMap", kAllocate},
    {"*MemSetAccess", kAllocate}, {"*Array*Create", kAllocate}, {"clCreateBuffer*", kAllocate},
    {"clCreateImage*", kAllocate}, {"clSVMAlloc", kAllocate},
    {"*Free*", kFree}, {"*HostUnregister", kFree}, {"*MemRelease", kFree}, {"*MemUnmap", kFree},
    {"*ArrayDestroy", kFree}, {"clReleaseMemObject", kFree},
    {"*Unload", kLoad}, {"*ModuleLoad*", kLoad}, {"*LibraryLoad*", kLoad},
    {"*FuncLoad", kLoad}, {"cuLink*", kLoad},
    {"*ModuleGetFunction", kLoad}, {"cuLibraryGet*", kLoad}, {"*FuncGetAttribute*", kLoad},
    {"*FuncSetAttribute", kLoad}, {"*GraphInstantiate*", kLoad}, {"*GraphUpload", kLoad},
    {"cuInit", kLoad}, {"*InitDevice", kLoad}, {"*CtxCreate", kLoad}, {"*CtxRetain", kLoad},
    {"clCreateContext*", kLoad}, {"cl*Program*", kLoad}, {"clCreateKernel*", kLoad},
  };
  // clang-format on
  for (const auto& [pattern, kind] : kRules) {
    if (Matches(pattern, name)) return kind;
  }
  return kOther;
}

}  // namespace

CallMeaning MeaningOfCall(std::string_view name) {
  return {.kind = KindOfCall(name),
          .asynchronous = Matches("*Async*", name) || name == "clReleaseMemObject",
          .of_context = Matches("*Ctx*Event", name),
          .polls = name.ends_with("EventQuery") || name.ends_with("StreamQuery")};
}

}  // namespace wg::model
