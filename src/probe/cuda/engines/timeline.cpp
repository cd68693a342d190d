// Calls from CUPTI's callbacks, and GPU work from its activity records.
#include <fmt/core.h>
#include <pthread.h>

#include <mutex>
#include <set>

#include "probe/cuda/activity_collector.h"
#include "probe/cuda/attaching/contexts.h"
#include "probe/cuda/attaching/cupti_switch.h"
#include "probe/cuda/attaching/idle_gpu.h"
#include "probe/cuda/attaching/quarantine.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/attaching/stream_names.h"
#include "probe/cuda/device_description.h"
#include "probe/cuda/engines/engine.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/guard.h"
#include "probe/stream_lookup.h"

namespace wg::probe::cuda {
namespace {

// CUPTI reports its own trouble in this domain. Headers before CUDA 12.3 lack it.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;
constexpr CUpti_CallbackId kLastStateId = 3;
struct StateData {
  CUptiResult result;
  const char* message;
};

// The first generation of GPUs that decompress in hardware.
constexpr uint32_t kBlackwell = 10;

// Passes each of CUPTI's callbacks to the part that needs it.
class Timeline final : public Backend {
 public:
  Timeline(Session& session, const nvidia::Driver& driver, const nvidia::Cupti& cupti)
      : held_session_(session.shared_from_this()),
        session_(session),
        driver_(driver),
        cupti_(cupti),
        activity_(session, cupti_),
        calls_(session, cupti_, DriverCalls::Load(), kernels_),
        collector_(session, cupti_, kernels_, activity_, calls_),
        switch_(session, cupti_, OnCallback, calls_, activity_, collector_,
                [this] { return AttachAgain(); }) {}

  void Start(CUpti_SubscriberHandle subscriber, bool driver_runs);
  void Collect(bool /*exiting*/) override {}
  void Detach() override;
  ActivityCollector& collector() { return collector_; }
  static void OnCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

 private:
  void OnAttached(CUpti_SubscriberHandle subscriber, bool driver_runs);
  bool AttachAgain();
  void OnNews(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void OnResource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void OnContextCreated(CUcontext context);
  void OnState(CUpti_CallbackId id, const StateData& state);

  std::shared_ptr<Session> held_session_;  // For as long as CUPTI may call.
  Session& session_;
  const nvidia::Driver driver_;
  const nvidia::Cupti cupti_;
  LoadedKernels kernels_;
  ActivitySwitch activity_;
  CallTracer calls_;
  ActivityCollector collector_;
  CuptiSwitch switch_;
  std::mutex devices_mutex_;
  std::set<uint32_t> described_devices_;
};

// Null between sessions, and in the child of a fork, where CUDA is unusable.
std::atomic<Timeline*> running_timeline = nullptr;

void Timeline::OnAttached(CUpti_SubscriberHandle subscriber, bool driver_runs) {
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti_.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (CUpti_CallbackId id = kFatalError; id <= kLastStateId; ++id) {
    cupti_.EnableCallback(1, subscriber, kStateDomain, id);
  }
  if (driver_runs) {
    CallTracer::Unrecorded([&] {
      activity_.OnDriverReady();
      for (CUcontext context : FindContexts(driver_.DeviceCount())) OnContextCreated(context);
    });
    calls_.OnUnknownContexts([this](CUcontext context) { OnContextCreated(context); });
  }
  calls_.OnAttached(subscriber);
  collector_.Start();
}

void Timeline::Start(CUpti_SubscriberHandle subscriber, bool driver_runs) {
  OnAttached(subscriber, driver_runs);
  cuda_stream_number = [](void* stream, std::string_view name) {
    std::optional<uint32_t> number = 0;
    Guarded([&] {
      Timeline* timeline = running_timeline;
      const auto ask = [&] {
        timeline->cupti_.GetStreamIdEx(nullptr, static_cast<CUstream>(stream), 0, &*number);
      };
      if (timeline != nullptr && !timeline->switch_.IfAttached(ask))
        number = KeepStreamName(stream, name);
    });
    return number;
  };
  session_.AddBackend(switch_);
  if (session_.began_late()) session_.AddBackend(*this);
}

bool Timeline::AttachAgain() {
  AwaitEndOfQuarantine();
  const RightOfWay first;
  CUpti_SubscriberHandle subscriber = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  const bool was_idle = WithIdleGpu(
      kLongestHoldNs, [&] { result = guest::SubscribeProbe(cupti_, &subscriber, OnCallback); });
  if (!was_idle || result != CUPTI_SUCCESS) {
    collector_.Stop();
    session_.Notify(wire::Severity::kError, "cupti_stopped",
                    "Later CUDA work of this process is missing: " +
                        (was_idle ? "attaching CUPTI again gave " + cupti_.ResultName(result) + "."
                                  : kNeverIdle));
    return false;
  }
  Lane::ForgetNames();
  collector_.ForgetContexts();
  calls_.ForgetContexts();
  OnAttached(subscriber, true);
  return true;
}

void Timeline::Detach() {
  running_timeline = nullptr;
  held_session_.reset();
}

void Timeline::OnCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  Timeline* timeline = running_timeline.load(std::memory_order_acquire);
  if (timeline == nullptr) return;
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) [[unlikely]]
    return timeline->OnNews(domain, id, data);
  timeline->calls_.OnCall(domain == CUPTI_CB_DOMAIN_DRIVER_API, id,
                          *static_cast<const CUpti_CallbackData*>(data));
}

[[gnu::noinline]] void Timeline::OnNews(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                        const void* data) {
  Guarded([&] {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      OnResource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == kStateDomain) {
      OnState(id, *static_cast<const StateData*>(data));
    }
  });
}

void Timeline::OnResource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  switch (id) {
    case CUPTI_CBID_RESOURCE_CU_INIT_FINISHED: return activity_.OnDriverReady();
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED: return OnContextCreated(resource.context);
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      collector_.OnContext(resource.context, false);
      Lane::ForgetNames();
      [[fallthrough]];
    case CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING: return calls_.OnStreamDestroyed();
    case CUPTI_CBID_RESOURCE_MODULE_LOADED: {
      const auto& module =
          *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
      if (module.pCubin != nullptr) kernels_.OnModuleLoaded({module.pCubin, module.cubinSize});
      return;
    }
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING: return Lane::ForgetNames();
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      return calls_.OnGraphNode(*static_cast<const CUpti_GraphData*>(resource.resourceDescriptor),
                                id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
    default: return;
  }
}

void Timeline::OnContextCreated(CUcontext context) {
  collector_.OnContext(context, true);
  CallTracer::Unrecorded([&] {
    uint32_t context_id = 0;
    uint32_t ordinal = 0;
    if (cupti_.GetContextId(context, &context_id) != CUPTI_SUCCESS ||
        cupti_.GetDeviceId(context, &ordinal) != CUPTI_SUCCESS) {
      return;
    }
    const std::lock_guard lock(devices_mutex_);
    if (described_devices_.empty() && driver_.DeviceCount() != 1) {
      calls_.peer_copies().Expect([this] { activity_.AddPeerCopies(); });
      if (session_.settings().api == wire::ApiDetail::kNone) calls_.peer_copies().OnFirst();
    }
    if (described_devices_.insert(ordinal).second) {
      const int device = static_cast<int>(ordinal);
      DescribeDevice(session_, driver_, device);
      if (driver_.Get(nvidia::Attribute::kComputeMajor, device) >= kBlackwell) {
        activity_.AddDecompression();
      }
    }
    calls_.OnContextCreated(context_id, static_cast<uint16_t>(ordinal + 1));
  });
}

void Timeline::OnState(CUpti_CallbackId id, const StateData& state) {
  const std::string said = fmt::format("{} ({})", state.message != nullptr ? state.message : "",
                                       cupti_.ResultName(state.result));
  if (id != kFatalError) {
    session_.Notify(wire::Severity::kWarning, "cupti_warning", "CUPTI reported: " + said);
    return;
  }
  collector_.Stop();
  session_.Notify(wire::Severity::kError, "cupti_stopped",
                  "CUPTI stopped, so later CUDA work of this process is missing. It said: " + said);
}

void StartTimeline(const Cuda& cuda) {
  [[maybe_unused]] static const int kHooked =
      pthread_atfork(nullptr, nullptr, [] { running_timeline = nullptr; });
  auto& timeline = cuda.session.Make<Timeline>(cuda.session, cuda.driver, cuda.cupti);
  running_timeline = &timeline;
  timeline.Start(cuda.subscriber, cuda.driver_runs);
  cuda.session.Definitions()->Write(
      wire::StartUp{.start_ticks = cuda.injected_ticks, .end_ticks = cuda.session.Ticks()});
}

}  // namespace

Engine TimelineEngine() { return {Timeline::OnCallback, StartTimeline}; }

void OnTimelineCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Timeline::OnCallback(nullptr, domain, id, data);
}

void FinishTimeline() {
  if (Timeline* timeline = running_timeline) timeline->collector().Collect(true);
}

}  // namespace wg::probe::cuda
