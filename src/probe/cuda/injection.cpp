// The CUDA back end. The driver loads the probe from cuInit, through CUDA_INJECTION64_PATH.
#include <fmt/core.h>
#include <pthread.h>

#include <mutex>
#include <set>

#include "nvidia/cupti_search.h"
#include "nvidia/driver.h"
#include "probe/cuda/activity_buffers.h"
#include "probe/cuda/activity_switch.h"
#include "probe/cuda/call_tracer.h"
#include "probe/cuda/counters/counting.h"
#include "probe/cuda/device_description.h"
#include "probe/cuda/inspect/inspecting.h"
#include "probe/guard.h"
#include "probe/shim/shim.h"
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

class CudaBackend final : public Backend {
 public:
  CudaBackend(Session& session, const nvidia::Driver& driver, const nvidia::Cupti& cupti)
      : session_(session),
        driver_(driver),
        cupti_(cupti),
        calls_(session, cupti_),
        buffers_(session, cupti_.ActivityGetNextRecord),
        activity_(session, cupti_) {}

  void Start(CUpti_SubscriberHandle subscriber);
  void Collect(bool exiting) override;
  void OnWake() override {
    if (!out_of_cupti_) buffers_.SendReturned();
  }
  void OnCapture(bool on) override { activity_.OnCapture(on); }
  static void OnCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  static void OnCallbackWithStack(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                  const void* data);

 private:
  void OnResource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void OnContextCreated(CUcontext context);
  void OnState(CUpti_CallbackId id, const StateData& state);
  void OnOtherClient(int event);

  Session& session_;
  const nvidia::Driver driver_;
  const nvidia::Cupti cupti_;
  CallTracer calls_;
  ActivityBuffers buffers_;
  ActivitySwitch activity_;
  std::atomic<bool> out_of_cupti_ = false;
  std::mutex devices_mutex_;
  std::set<uint32_t> described_devices_;
};

// Null in the child of a fork, where CUDA is unusable and the session is another.
CudaBackend* backend = nullptr;
bool use_tsc = false;

template <class Body>
void WithBackend(Body body) {
  if (backend != nullptr) Guarded(body);
}

void CudaBackend::Start(CUpti_SubscriberHandle subscriber) {
  use_tsc = session_.settings().use_tsc;
  // Once only: registering it again corrupts the stamps of work that is in flight.
  cupti_.ActivityRegisterTimestampCallback([] { return os::ReadTicks(use_tsc); });
  uint8_t yes = 1;
  size_t size = sizeof(yes);
  cupti_.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &yes);
  cupti_.ActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* buffer_size, size_t* max_records) {
        *buffer = nullptr;
        WithBackend([&] { *buffer = backend->buffers_.Lend(); });
        *buffer_size = *buffer != nullptr ? ActivityBuffers::kBufferBytes : 0;
        *max_records = 0;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid_bytes) {
        WithBackend([&] { backend->buffers_.TakeBack(buffer, valid_bytes); });
      });

  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti_.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  for (CUpti_CallbackId id = kFatalError; id <= kLastStateId; ++id) {
    cupti_.EnableCallback(1, subscriber, kStateDomain, id);
  }
  calls_.Enable(subscriber);
  cuda_stream_number = [](void* stream) {
    uint32_t number = 0;
    WithBackend(
        [&] { backend->cupti_.GetStreamIdEx(nullptr, static_cast<CUstream>(stream), 0, &number); });
    return number;
  };
  if (void* hook = os::FindGlobalSymbol(WARPGLASS_CUPTI_HOOK_NAME)) {
    *static_cast<WarpglassHook*>(hook) = [](int event) {
      WithBackend([&] { backend->OnOtherClient(event); });
    };
  }
  session_.AddBackend(*this);
}

void CudaBackend::Collect(bool exiting) {
  if (out_of_cupti_) return;
  CallTracer::Unrecorded([&] {
    const uint64_t flush_ticks = session_.Ticks();
    cupti_.ActivityFlushAll(0);
    buffers_.SendReturned();
    buffers_.SendFinished(flush_ticks);
    size_t dropped = 0;
    if (cupti_.ActivityGetNumDroppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped > 0) {
      session_.Notify(wire::Severity::kError, "cupti_dropped",
                      "CUPTI ran out of buffers and dropped records of GPU work. Record less, with "
                      "a capture window or `--graphs whole`.",
                      dropped);
    }
    if (!exiting) activity_.Settle();
  });
}

void CudaBackend::OnCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void* data) {
  WithBackend([&] {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) [[likely]] {
      backend->calls_.OnCall(domain == CUPTI_CB_DOMAIN_DRIVER_API, id,
                             *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      backend->OnResource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == kStateDomain) {
      backend->OnState(id, *static_cast<const StateData*>(data));
    }
  });
}

void CudaBackend::OnCallbackWithStack(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                      const void* data) {
  if (backend != nullptr &&
      (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API)) {
    backend->calls_.SendStack(domain == CUPTI_CB_DOMAIN_DRIVER_API, id,
                              *static_cast<const CUpti_CallbackData*>(data));
  }
  OnCallback(nullptr, domain, id, data);
}

void CudaBackend::OnResource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  switch (id) {
    case CUPTI_CBID_RESOURCE_CU_INIT_FINISHED: return activity_.OnDriverReady();
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED: return OnContextCreated(resource.context);
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING: Lane::ForgetNames(); [[fallthrough]];
    case CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING: return calls_.OnStreamDestroyed();
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING: return Lane::ForgetNames();
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      return calls_.OnGraphNode(*static_cast<const CUpti_GraphData*>(resource.resourceDescriptor),
                                id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
    default: return;
  }
}

void CudaBackend::OnContextCreated(CUcontext context) {
  CallTracer::Unrecorded([&] {
    uint32_t context_id = 0;
    uint32_t ordinal = 0;
    if (cupti_.GetContextId(context, &context_id) != CUPTI_SUCCESS ||
        cupti_.GetDeviceId(context, &ordinal) != CUPTI_SUCCESS) {
      return;
    }
    const std::lock_guard lock(devices_mutex_);
    if (described_devices_.empty() && driver_.DeviceCount() != 1) activity_.AddPeerCopies();
    if (described_devices_.insert(ordinal).second) {
      DescribeDevice(session_, driver_, static_cast<int>(ordinal));
    }
    calls_.OnContextCreated(context_id, static_cast<uint16_t>(ordinal + 1));
  });
}

void CudaBackend::OnState(CUpti_CallbackId id, const StateData& state) {
  const std::string said = fmt::format("{} ({})", state.message != nullptr ? state.message : "",
                                       cupti_.ResultName(state.result));
  if (id != kFatalError) {
    session_.Notify(wire::Severity::kWarning, "cupti_warning", "CUPTI reported: " + said);
    return;
  }
  out_of_cupti_ = true;
  session_.Notify(wire::Severity::kError, "cupti_stopped",
                  "CUPTI stopped, so later CUDA work of this process is missing. It said: " + said);
}

void CudaBackend::OnOtherClient(int event) {
  if (event == kWarpglassSubscriberRefused) {
    session_.Notify(
        wire::Severity::kWarning, "cupti_shared",
        "The program started a profiler of its own, such as torch.profiler. CUPTI takes "
        "one client, so that profiler got no GPU work; this trace has it. To use that "
        "one, run the program without warpglass.");
    return;
  }
  // CUPTI would hand our buffers to the program, which would free them.
  if (out_of_cupti_) return;
  activity_.TurnOffForGood();
  cupti_.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  session_.CollectNow();
  out_of_cupti_ = true;
  cupti_.ActivityRegisterTimestampCallback([] { return static_cast<uint64_t>(os::WallNs()); });
  uint8_t no = 0;
  size_t size = sizeof(no);
  cupti_.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &no);
  session_.Notify(wire::Severity::kWarning, "cupti_taken",
                  "The program took CUPTI's activity records for a profiler of its own, and has "
                  "them. From then on this trace has its calls, and its kernels only as untimed.");
}

void Inject(Session& session) {
  const uint64_t start_ticks = session.Ticks();
  const auto driver = nvidia::Driver::Load();
  if (!driver) {
    session.Notify(wire::Severity::kError, "no_cupti",
                   "CUDA work is not recorded: the driver is too old. Upgrade to one for CUDA 12.");
    return;
  }
  CUpti_SubscriberHandle subscriber = nullptr;
  const bool counts = session.settings().counters.what != wire::Measured::kNothing;
  const std::optional<Inspection> inspection = counts ? std::nullopt : Inspection::Find(session);
  const CUpti_CallbackFunc of_timeline =
      session.settings().stacks ? CudaBackend::OnCallbackWithStack : CudaBackend::OnCallback;
  const CUpti_CallbackFunc callback = counts       ? OnCountingCallback
                                      : inspection ? OnInspectingCallback
                                                   : of_timeline;
  bool taken = false;
  const auto search = nvidia::FindCupti(driver->version(), [&](const nvidia::Cupti& cupti) {
    // Once one copy is known to be in use, another must not be started beside it.
    const CUptiResult result = taken ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                     : cupti.Subscribe(&subscriber, callback, nullptr);
    taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return result;
  });
  if (taken) {
    session.Notify(wire::Severity::kError, "cupti_in_use",
                   "CUPTI takes one client, and the program's own profiler came first. That one "
                   "keeps its data; this trace has no CUDA work of the process. Turn it off.");
    return;
  }
  if (!search.found) {
    session.Notify(wire::Severity::kError, "no_cupti",
                   "CUDA work is not recorded. " + search.Explain());
    return;
  }
  for (const std::string& reason : search.rejected) {
    session.Notify(wire::Severity::kInfo, "cupti_passed_over",
                   fmt::format("{}. {} was used instead.", reason, search.found->library.path()));
  }
  if (counts) return StartCounting(session, *driver, *search.found, subscriber);
  if (inspection && inspection->plan.pass == wire::Pass::kCount) {
    return StartInspecting(session, *search.found, subscriber, *inspection, {});
  }
  backend = new CudaBackend(session, *driver, *search.found);
  if (inspection) {
    StartInspecting(session, *search.found, subscriber, *inspection, {backend, of_timeline});
  }
  pthread_atfork(nullptr, nullptr, [] { backend = nullptr; });
  backend->Start(subscriber);
  session.Definitions()->Write(
      wire::StartUp{.start_ticks = start_ticks, .end_ticks = session.Ticks()});
}

}  // namespace
}  // namespace wg::probe::cuda

// Always succeeds: whatever goes wrong here, the program is to run.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::atomic<bool> injected = false;
  wg::probe::Session* session = wg::probe::Session::Get();
  if (session != nullptr && !injected.exchange(true)) {
    wg::probe::Guarded([&] { wg::probe::cuda::Inject(*session); });
  }
  return 1;
}
