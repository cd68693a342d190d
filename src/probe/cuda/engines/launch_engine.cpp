#include "probe/cuda/engines/launch_engine.h"

#include <pthread.h>

#include <algorithm>

#include "probe/cuda/call_catalog.h"
#include "probe/cuda/guest/activity.h"

namespace wg::probe::cuda {

LaunchEngine::LaunchEngine(const Cuda& cuda)
    : session_(cuda.session),
      cupti_(cuda.cupti),
      picker_(session_, has_choices_ ? wire::ParseLaunchChoices(plan_.choices.data())
                                     : std::vector<wire::LaunchChoice>()) {}

LaunchEngine::Call LaunchEngine::CallNamed(std::string_view name) {
  const CallKind kind = Classify(name);
  if (kind.parameters == Parameters::kLaunch) return Call::kLaunch;
  if (kind.parameters == Parameters::kLaunchConfig) return Call::kLaunchEx;
  if (kind.role == wire::Role::kGraphLaunch) return Call::kGraph;
  if (PeerWaits::CanWait(name)) return Call::kWait;
  if (name.starts_with("cuMemcpy") || name.starts_with("cuMemset")) return Call::kCopyOrFill;
  if (kind.follow_up == FollowUp::kBeginCapture) return Call::kBeginCapture;
  return kind.follow_up == FollowUp::kEndCapture ? Call::kEndCapture : Call::kIgnored;
}

void LaunchEngine::Listen(CUpti_SubscriberHandle subscriber, std::initializer_list<Call> unwanted,
                          std::initializer_list<CUpti_CallbackId> resources) {
  running = this;
  pthread_atfork(nullptr, nullptr, [] { running = nullptr; });
  guest::stop_engines = [] { AsOurs([] { running->GiveWay(); }); };
  for (CUpti_CallbackId id = 1; id < calls_.size(); ++id) {
    const char* name = nullptr;
    if (cupti_.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
        name == nullptr)
      continue;
    const Call kind = CallNamed(name);
    if (kind == Call::kIgnored || std::ranges::count(unwanted, kind) > 0) continue;
    calls_[id] = kind;
    cupti_.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  for (const CUpti_CallbackId id : resources) {
    cupti_.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

void LaunchEngine::OnDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const Call kind = id < calls_.size() ? calls_[id] : Call::kIgnored;
  if (kind == Call::kIgnored) return;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (call_depth++ > 0 || kind == Call::kEndCapture) return;
    if (kind == Call::kBeginCapture) captures_.OnBegin();
    return OnEnter(kind, call);
  }
  if (call_depth == 0) return;
  if (--call_depth > 0) return;
  const auto result = *static_cast<const CUresult*>(call.functionReturnValue);
  if (kind == Call::kBeginCapture && result != CUDA_SUCCESS) captures_.OnBeginFailed();
  if (kind == Call::kEndCapture) captures_.OnEnd(result);
  OnExit(result == CUDA_SUCCESS);
}

// Any timeline is innermost, so that it does not time our waits as part of a launch.
void LaunchEngine::OnCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) {
  const bool of_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  if (within_ours && (of_driver || domain == CUPTI_CB_DOMAIN_RUNTIME_API)) return;
  const auto* call = static_cast<const CUpti_CallbackData*>(data);
  // An earlier session may have left callbacks on.
  if (of_driver && running == nullptr) return;
  const bool enters = of_driver && call->callbackSite == CUPTI_API_ENTER;
  if (enters) AsOurs([&] { running->OnDriverCall(id, *call); });
  OnTimelineCallback(nullptr, domain, id, data);
  if (of_driver && !enters) AsOurs([&] { running->OnDriverCall(id, *call); });
  // The end of the driver's start-up, which a timeline listens for, comes with no data.
  if (domain != CUPTI_CB_DOMAIN_RESOURCE || running == nullptr || data == nullptr) return;
  const auto& resource = *static_cast<const CUpti_ResourceData*>(data);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto* module = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    Guarded([&] { running->OnModuleLoaded(*module); });
  } else {
    AsOurs([&] { running->OnResource(id, resource.context); });
  }
}

}  // namespace wg::probe::cuda
