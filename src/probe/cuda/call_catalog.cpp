#include "probe/cuda/call_catalog.h"

#include <initializer_list>
#include "base/wildcard.h"

namespace wg::probe::cuda {
namespace {

using enum wire::Role;

struct Rule {
  // The name without "cuda" or "cu" and without suffixes. A * stands for any text.
  std::initializer_list<std::string_view> stems;
  wire::Role role;
  Parameters parameters = Parameters::kUnread;
  FollowUp follow_up = FollowUp::kNone;
};

// The first match counts.
const std::initializer_list<Rule> kRules = {
    {{"LaunchKernel", "LaunchCooperativeKernel"}, kLaunch, Parameters::kLaunch},
    {{"LaunchKernelEx", "LaunchKernelExC"}, kLaunch, Parameters::kLaunchConfig},
    {{"GraphLaunch"}, kGraphLaunch, Parameters::kGraphStream, FollowUp::kLaunchGraph},
    {{"DeviceSynchronize", "ThreadSynchronize", "CtxSynchronize", "ExecutionCtxSynchronize"},
     kDeviceSync},
    {{"StreamSynchronize", "StreamQuery"}, kStreamSync, Parameters::kStream},
    {{"EventSynchronize", "EventQuery"}, kEventSync, Parameters::kEvent},
    {{"EventRecord", "EventRecordWithFlags"},
     kEventRecord,
     Parameters::kEventStream,
     FollowUp::kAskIfCaptured},
    {{"StreamWaitEvent"}, kStreamWait, Parameters::kStreamEvent, FollowUp::kAskIfCaptured},
    {{"CtxRecordEvent", "GreenCtxRecordEvent", "ExecutionCtxRecordEvent"},
     kEventRecord,
     Parameters::kContextEvent},
    {{"CtxWaitEvent", "GreenCtxWaitEvent", "ExecutionCtxWaitEvent"},
     kStreamWait,
     Parameters::kContextEvent},
    {{"LaunchHostFunc", "StreamAddCallback"}, kHostFunction, Parameters::kStream},
    {{"StreamWaitValue*"}, kValueWait, Parameters::kStreamValue},
    {{"StreamBatchMemOp"}, kValueWait, Parameters::kStreamBatch},
    {{"WaitExternalSemaphoresAsync"}, kSemaphoreWait, Parameters::kSemaphores},
    {{"MemMap"}, kMap, Parameters::kAddressSize},
    {{"MemUnmap"}, kUnmap, Parameters::kAddressSize},
    {{"*Launch*", "Memcpy*", "Memset*", "MemPrefetch*", "MemDiscard*", "MemBatchDecompressAsync"},
     kWork},
    {{"Malloc", "MallocAsync", "MallocFromPoolAsync", "MallocManaged", "MemAlloc", "MemAllocAsync",
      "MemAllocFromPoolAsync", "MemAllocManaged", "MemCreate"},
     kWork,
     Parameters::kResultSize},
    {{"Malloc*", "Free*", "MemAlloc*", "MemFree*", "HostAlloc", "MemHostAlloc", "HostRegister",
      "HostUnregister", "MemHostRegister", "MemHostUnregister", "MemRelease", "ArrayCreate",
      "Array3DCreate", "ArrayDestroy", "MipmappedArrayCreate", "MipmappedArrayDestroy"},
     kWork},
    {{"CtxCreate", "CtxDestroy", "DevicePrimaryCtxRetain", "DevicePrimaryCtxRelease",
      "DevicePrimaryCtxReset", "DeviceReset", "InitDevice", "GreenCtxCreate", "GreenCtxDestroy",
      "ExecutionCtxDestroy"},
     kWork},
    {{"ModuleLoad*", "ModuleUnload", "LibraryLoad*", "LibraryUnload", "FuncLoad", "LinkAdd*",
      "LinkComplete", "GraphUpload"},
     kWork},
    {{"GraphInstantiate*"}, kWork, Parameters::kUnread, FollowUp::kInstantiate},
    {{"GraphExecUpdate"}, kWork, Parameters::kUnread, FollowUp::kUpdateGraph},
    {{"GraphExecDestroy"}, kWork, Parameters::kUnread, FollowUp::kDestroyGraph},
    {{"StreamBeginCapture*"}, kOther, Parameters::kUnread, FollowUp::kBeginCapture},
    {{"StreamEndCapture*"}, kOther, Parameters::kUnread, FollowUp::kEndCapture},
    {{"StreamCreate*", "GreenCtxStreamCreate", "ExecutionCtxStreamCreate", "StreamDestroy",
      "StreamWriteValue*", "SignalExternalSemaphoresAsync", "ProfilerStart", "ProfilerStop"},
     kOther},
};

Peers PeersOf(std::string_view stem) {
  if (!stem.starts_with("Memcpy") || stem.find("Hto") != stem.npos || stem.find("toH") != stem.npos)
    return Peers::kNever;
  if (stem.ends_with("Async")) stem.remove_suffix(5);
  // These begin with the two addresses.
  return stem == "Memcpy" || stem == "MemcpyDtoD" ? Peers::kByAddresses : Peers::kPerhaps;
}

}  // namespace

CallKind Classify(std::string_view name) {
  CallKind kind{.per_thread_stream = name.find("_ptsz") != std::string_view::npos};
  const bool internal = name.starts_with("__");
  if (internal) name.remove_prefix(2);
  if (!name.starts_with("cu")) return kind;
  const bool of_runtime = name.starts_with("cuda");
  const std::string_view stem = name.substr(0, name.find('_')).substr(of_runtime ? 4 : 2);
  kind.returns_status = internal
                            ? stem == "LaunchKernel"
                            : !of_runtime || !(stem == "GetErrorString" || stem == "GetErrorName" ||
                                               stem == "CreateChannelDesc");
  if (stem == "ProfilerStart") kind.capture_switch = Switch::kCaptureOn;
  if (stem == "ProfilerStop") kind.capture_switch = Switch::kCaptureOff;
  if (!of_runtime) kind.peers = PeersOf(stem);
  for (const Rule& rule : kRules) {
    for (const std::string_view pattern : rule.stems) {
      if (!wildcard::Matches(pattern, stem)) continue;
      kind.polls = stem.ends_with("Query");
      kind.by_default = !kind.polls;
      kind.role = rule.role;
      if (!of_runtime) kind.follow_up = rule.follow_up;
      // The runtime's launches hold a driver launch, which is read instead.
      if (!(of_runtime && rule.role == kLaunch)) kind.parameters = rule.parameters;
      return kind;
    }
  }
  return kind;
}

}  // namespace wg::probe::cuda
