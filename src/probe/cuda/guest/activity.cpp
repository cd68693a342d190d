#include "probe/cuda/guest/activity.h"

#include <atomic>
#include <mutex>
#include <set>
#include <utility>

#include "os/clock.h"
#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/attaching/quarantine.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/cuda/guest/routing.h"

namespace wg::probe::cuda::guest {
namespace {

// Headers before CUDA 12.3 lack it.
constexpr auto kPerThreadBuffers = static_cast<CUpti_ActivityAttribute>(9);

uint64_t DefaultClock() { return os::WallNs(); }

// The guest's buffers that CUPTI holds, and the functions through which they come and go.
class Buffers {
 public:
  static void Request(uint8_t** buffer, size_t* size, size_t* max_records) {
    *buffer = nullptr;
    *size = *max_records = 0;
    if (const auto guests = request.load()) guests(buffer, size, max_records);
    const std::lock_guard lock(mutex);
    if (*buffer != nullptr) out.insert(*buffer);
  }
  static void Complete(CUcontext context, uint32_t stream, uint8_t* buffer, size_t size,
                       size_t valid_bytes) {
    std::unique_lock lock(mutex);
    const auto found = out.find(buffer);
    if (found == out.end()) return;
    out.erase(found);
    lock.unlock();
    if (const auto guests = complete.load()) guests(context, stream, buffer, size, valid_bytes);
  }
  static bool AnyOut() {
    const std::lock_guard lock(mutex);
    return !out.empty();
  }
  static void Forget() {
    request = nullptr;
    complete = nullptr;
    const std::lock_guard lock(mutex);
    out.clear();
  }

  static inline std::atomic<CUpti_BuffersCallbackRequestFunc> request;
  static inline std::atomic<CUpti_BuffersCallbackCompleteFunc> complete;

 private:
  static inline std::mutex mutex;
  static inline auto& out = *new std::multiset<uint8_t*>;
};

// Why the guest needs the records.
struct Claim {
  static constexpr int kEngine = -1;

  int kind;             // A CUpti_ActivityKind, or kEngine.
  uintptr_t scope = 0;  // A context, one function's id or an engine; 0 for all.

  auto operator<=>(const Claim&) const = default;
};

struct Settings {
  uint8_t zeroed_buffers = 0;
  uint8_t per_thread_buffers = 1;
  CUpti_ActivityThreadIdType thread_ids = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
};

// Recursive, since CUPTI may start the driver, and so the probe, from inside a call. It is never
// held while the guest's callbacks run: Python's take the GIL, whose holder may be waiting here.
auto& mutex = *new std::recursive_mutex;
auto& claims = *new std::multiset<Claim>;
Settings settings;
bool owner_has_them = false;
// CUPTI may keep records to itself until a flush, so having no buffer out does not mean that the
// guest has them all.
std::atomic<bool> work_since_flush;
bool flush_is_due = false;
std::atomic<ActivityOwner*> owner;
std::atomic<bool> lent;
std::atomic<CUpti_TimestampCallbackFunc> guest_clock = DefaultClock;

const nvidia::Cupti& Real() { return *SharedCupti(); }

void Borrow() {
  if (lent.exchange(true)) return;
  work_since_flush = false;
  if (const auto stop = stop_engines.load()) stop();
  if (ActivityOwner* giver = owner; std::exchange(owner_has_them, false) && giver != nullptr) {
    giver->GiveWay();
  }
  size_t size = sizeof(settings.zeroed_buffers);
  Real().ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size,
                              &settings.zeroed_buffers);
  Real().SetThreadIdType(settings.thread_ids);
  Real().ActivityRegisterTimestampCallback(guest_clock);
  Real().ActivityRegisterCallbacks(Buffers::Request, Buffers::Complete);
}

void ReturnIfDone() {
  if (!claims.empty() || flush_is_due || Buffers::AnyOut()) return;
  lent = false;
  if (ActivityOwner* taker = owner; taker != nullptr && !std::exchange(owner_has_them, true)) {
    taker->Take();
  }
}

// `enable` is the guest's own call, which is made once it holds the records.
template <class Enable>
CUptiResult Begin(Claim claim, Enable enable) {
  AwaitEndOfQuarantine();
  const CallGate::Closed gate(CallClass::kLaunch);
  std::unique_lock lock(mutex);
  // Enabling a kind twice is as enabling it once. An engine may run in several contexts.
  const bool is_new = claim.kind == Claim::kEngine || !claims.contains(claim);
  if (is_new) claims.insert(claim);
  Borrow();
  lock.unlock();
  const CUptiResult result = enable();
  lock.lock();
  if (result != CUPTI_SUCCESS && is_new) claims.extract(claim);
  ReturnIfDone();
  return result;
}

// While the probe has the records, the guest has nothing to turn off or to flush.
template <class Call, class Release>
CUptiResult IfLent(Call call, Release release) {
  std::unique_lock lock(mutex);
  if (!lent) return CUPTI_SUCCESS;
  const Claim during_call{Claim::kEngine};
  claims.insert(during_call);
  lock.unlock();
  const CUptiResult result = call();
  lock.lock();
  claims.extract(during_call);
  release();
  ReturnIfDone();
  return result;
}

void OnFlushed() { work_since_flush = flush_is_due = false; }

uintptr_t ScopeOf(CUcontext context) { return reinterpret_cast<uintptr_t>(context); }

// ---- The stand-ins ----

CUptiResult Enable(CUpti_ActivityKind kind) {
  return Begin({kind}, [&] { return Real().ActivityEnable(kind); });
}

CUptiResult EnableContext(CUcontext context, CUpti_ActivityKind kind) {
  return Begin({kind, ScopeOf(context)},
               [&] { return Real().ActivityEnableContext(context, kind); });
}

CUptiResult Disable(CUpti_ActivityKind kind) {
  return IfLent([&] { return Real().ActivityDisable(kind); },
                [&] {
                  flush_is_due |=
                      std::erase_if(claims, [&](Claim claim) { return claim.kind == kind; }) > 0 &&
                      work_since_flush;
                });
}

CUptiResult DisableContext(CUcontext context, CUpti_ActivityKind kind) {
  return IfLent(
      [&] { return Real().ActivityDisableContext(context, kind); },
      [&] { flush_is_due |= claims.erase({kind, ScopeOf(context)}) > 0 && work_since_flush; });
}

CUptiResult FlushAll(uint32_t flags) {
  return IfLent([&] { return Real().ActivityFlushAll(flags); }, OnFlushed);
}

CUptiResult Flush(CUcontext context, uint32_t stream, uint32_t flags) {
  return IfLent([&] { return Real().ActivityFlush(context, stream, flags); }, OnFlushed);
}

CUptiResult RegisterBuffers(CUpti_BuffersCallbackRequestFunc request,
                            CUpti_BuffersCallbackCompleteFunc complete) {
  if (request == nullptr || complete == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  Buffers::complete = complete;
  Buffers::request = request;
  return CUPTI_SUCCESS;
}

CUptiResult RegisterClock(CUpti_TimestampCallbackFunc clock) {
  if (clock == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  const std::lock_guard lock(mutex);
  guest_clock = clock;
  return lent ? Real().ActivityRegisterTimestampCallback(clock) : CUPTI_SUCCESS;
}

CUptiResult GetTimestamp(uint64_t* timestamp) {
  if (timestamp == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *timestamp = guest_clock.load()();
  return CUPTI_SUCCESS;
}

CUptiResult SetThreadIdType(CUpti_ActivityThreadIdType type) {
  const std::lock_guard lock(mutex);
  settings.thread_ids = type;
  return lent ? Real().SetThreadIdType(type) : CUPTI_SUCCESS;
}

uint8_t* KeptAttribute(CUpti_ActivityAttribute attribute) {
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER) return &settings.zeroed_buffers;
  return attribute == kPerThreadBuffers ? &settings.per_thread_buffers : nullptr;
}

CUptiResult SetAttribute(CUpti_ActivityAttribute attribute, size_t* size, void* value) {
  uint8_t* kept = KeptAttribute(attribute);
  if (kept == nullptr || value == nullptr)
    return Real().ActivitySetAttribute(attribute, size, value);
  const std::lock_guard lock(mutex);
  *kept = *static_cast<uint8_t*>(value);
  // Changing the other once there have been records is undefined, and it only tunes their speed.
  const bool applies = lent && attribute != kPerThreadBuffers;
  return applies ? Real().ActivitySetAttribute(attribute, size, value) : CUPTI_SUCCESS;
}

CUptiResult GetAttribute(CUpti_ActivityAttribute attribute, size_t* size, void* value) {
  const CUptiResult result = Real().ActivityGetAttribute(attribute, size, value);
  if (const uint8_t* kept = KeptAttribute(attribute); kept != nullptr && result == CUPTI_SUCCESS) {
    *static_cast<uint8_t*>(value) = *kept;
  }
  return result;
}

// As CUPTI's own does, it drops the records that the guest has not flushed.
CUptiResult Finalize() {
  DropSubscription();
  const std::lock_guard lock(mutex);
  Buffers::Forget();
  // An engine that the guest has not stopped runs on, so its claim stays.
  std::erase_if(claims, [](const Claim& claim) {
    if (claim.kind == Claim::kEngine) return false;
    Real().ActivityDisable(static_cast<CUpti_ActivityKind>(claim.kind));
    return true;
  });
  if (lent) Real().ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  OnFlushed();
  settings = {};
  guest_clock = DefaultClock;
  ReturnIfDone();
  return CUPTI_SUCCESS;
}

CUptiResult EnableAndDump(CUpti_ActivityKind kind) {
  return Begin({kind}, [&] {
    return Real().library.Call(CUPTI_ERROR_NOT_SUPPORTED, "cuptiActivityEnableAndDump", kind);
  });
}

// The records of one function may be enabled without their kind.
template <CUpti_ActivityKind kKind>
CUptiResult EnableFunction(CUpti_CallbackId id, uint8_t enable) {
  const auto call = [&] {
    return Real().library.Call(CUPTI_ERROR_NOT_SUPPORTED,
                               kKind == CUPTI_ACTIVITY_KIND_DRIVER
                                   ? "cuptiActivityEnableDriverApi"
                                   : "cuptiActivityEnableRuntimeApi",
                               id, enable);
  };
  if (enable != 0) return Begin({kKind, id}, call);
  return lent ? IfLent(call, [&] { claims.erase({kKind, id}); }) : call();
}

struct Engine {
  const char* start;
  const char* stop;
};
// Counter engines give wrong figures beside a trace, or spoil its times, and report no error.
constexpr std::array<Engine, 7> kEngines{{
    {"cuptiPCSamplingEnable", "cuptiPCSamplingDisable"},
    {"cuptiPmSamplingEnable", "cuptiPmSamplingDisable"},
    {"cuptiProfilerBeginSession", "cuptiProfilerEndSession"},
    {"cuptiRangeProfilerEnable", "cuptiRangeProfilerDisable"},
    {"cuptiSassMetricsSetConfig", "cuptiSassMetricsUnsetConfig"},
    // The buffers of CUPTI 13.2's newer interface are not followed, so a guest that uses it
    // keeps the records.
    {"cuptiActivityEnable_v2", nullptr},
    {"cuptiActivityRegisterCallbacks_v2", nullptr},
}};

// Most take only the first parameter.
template <size_t kIndex>
CUptiResult StartEngine(void* first, void* second, void* third) {
  return Begin({Claim::kEngine, kIndex + 1}, [&] {
    return Real().library.Call(CUPTI_ERROR_NOT_SUPPORTED, kEngines[kIndex].start, first, second,
                               third);
  });
}

template <size_t kIndex>
CUptiResult StopEngine(void* parameters) {
  const auto call = [&] {
    return Real().library.Call(CUPTI_ERROR_NOT_SUPPORTED, kEngines[kIndex].stop, parameters);
  };
  return lent ? IfLent(call, [] { claims.extract({Claim::kEngine, kIndex + 1}); }) : call();
}

}  // namespace

void SetActivityOwner(ActivityOwner* next) { owner = next; }

void DismissActivityOwner() {
  const std::lock_guard lock(mutex);
  ActivityOwner* giver = owner.exchange(nullptr);
  if (std::exchange(owner_has_them, false) && giver != nullptr) giver->GiveWay();
}

void OfferActivityToOwner() {
  if (const std::unique_lock lock(mutex, std::try_to_lock); lock) ReturnIfDone();
}

std::unique_lock<std::recursive_mutex> KeepOut() { return std::unique_lock(mutex); }

bool HoldsActivity() { return lent; }
void NoteWork() { work_since_flush.store(true, std::memory_order_relaxed); }

std::span<const StandIn> ActivityStandIns() {
  static const StandIn kAll[] = {
      {"cuptiActivityEnable", Enable},
      {"cuptiActivityEnableContext", EnableContext},
      {"cuptiActivityDisable", Disable},
      {"cuptiActivityDisableContext", DisableContext},
      {"cuptiActivityFlush", Flush},
      {"cuptiActivityFlushAll", FlushAll},
      {"cuptiActivityRegisterCallbacks", RegisterBuffers},
      {"cuptiActivityRegisterTimestampCallback", RegisterClock},
      {"cuptiActivitySetAttribute", SetAttribute},
      {"cuptiActivityGetAttribute", GetAttribute},
      {"cuptiGetTimestamp", GetTimestamp},
      {"cuptiSetThreadIdType", SetThreadIdType},
      {"cuptiFinalize", Finalize},
  };
  return kAll;
}

std::span<const StandIn> EngineStandIns() {
  static const StandIn kAll[] = {
      {"cuptiActivityEnableAndDump", EnableAndDump},
      {"cuptiActivityEnableDriverApi", EnableFunction<CUPTI_ACTIVITY_KIND_DRIVER>},
      {"cuptiActivityEnableRuntimeApi", EnableFunction<CUPTI_ACTIVITY_KIND_RUNTIME>},
      {kEngines[0].start, StartEngine<0>},
      {kEngines[0].stop, StopEngine<0>},
      {kEngines[1].start, StartEngine<1>},
      {kEngines[1].stop, StopEngine<1>},
      {kEngines[2].start, StartEngine<2>},
      {kEngines[2].stop, StopEngine<2>},
      {kEngines[3].start, StartEngine<3>},
      {kEngines[3].stop, StopEngine<3>},
      {kEngines[4].start, StartEngine<4>},
      {kEngines[4].stop, StopEngine<4>},
      {kEngines[5].start, StartEngine<5>},
      {kEngines[6].start, StartEngine<6>},
  };
  return kAll;
}

}  // namespace wg::probe::cuda::guest
