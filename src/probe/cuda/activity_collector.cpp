#include "probe/cuda/activity_collector.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/attaching/contexts.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/wait_for_work.h"
#include "probe/guard.h"

namespace wg::probe::cuda {
namespace {

// How long work that is in flight may take to end, before its records are given up for the guest.
constexpr int64_t kLongestDrainNs = os::kSecondNs;

// For CUPTI's callbacks, which take no argument of ours. Null in the child of a fork.
std::atomic<ActivityBuffers*> buffers = nullptr;
bool use_tsc = false;

void LendBuffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *buffer = nullptr;
  if (ActivityBuffers* ours = buffers) Guarded([&] { *buffer = ours->Lend(); });
  *size = *buffer != nullptr ? ActivityBuffers::kBufferBytes : 0;
  *max_records = 0;
}

void TakeBufferBack(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid_bytes) {
  if (ActivityBuffers* ours = buffers) Guarded([&] { ours->TakeBack(buffer, valid_bytes); });
}

}  // namespace

ActivityCollector::ActivityCollector(Session& session, const nvidia::Cupti& cupti,
                                     const LoadedKernels& kernels, ActivitySwitch& activity,
                                     CallTracer& calls)
    : session_(session),
      cupti_(cupti),
      activity_(activity),
      calls_(calls),
      buffers_(session, cupti, kernels) {}

void ActivityCollector::Start() {
  buffers = &buffers_;
  use_tsc = session_.settings().use_tsc;
  [[maybe_unused]] static const int kHooked = pthread_atfork(nullptr, nullptr, [] {
    buffers = nullptr;
    guest::SetActivityOwner(nullptr);
  });
  leaves_ = false;
  // Reading the count resets it. What was dropped between two sessions belongs to neither.
  if (size_t dropped = 0; session_.began_late() && !guest::HoldsActivity())
    cupti_.ActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  guest::SetActivityOwner(this);
  guest::OfferActivityToOwner();
  if (state_ == State::kAway) SetBlindness(wire::Blindness::kOtherProfiler);
}

void ActivityCollector::Stop() {
  state_ = State::kStopped;
  SetBlindness(wire::Blindness::kNoCupti);
}

// No record is in flight here, which is the only time at which the clock may be changed.
void ActivityCollector::Take() {
  if (state_ == State::kStopped) return;
  CallTracer::Unrecorded([&] {
    cupti_.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
    cupti_.ActivityRegisterTimestampCallback([] { return os::ReadTicks(use_tsc); });
    uint8_t yes = 1;
    size_t size = sizeof(yes);
    cupti_.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &yes);
    cupti_.ActivityRegisterCallbacks(LendBuffer, TakeBufferBack);
    activity_.Resume();
    state_ = State::kCollecting;
    SetBlindness(wire::Blindness::kNone);
  });
}

// The flushes are left to the service thread, so that the program can stop waiting for them.
void ActivityCollector::GiveWay() {
  if (state_ == State::kStopped) return;
  if (!leaves_ && !session_.ended()) {
    SetBlindness(wire::Blindness::kOtherProfiler);
    CallTracer::Unrecorded([&] { AwaitWorkInFlight(); });
  }
  state_ = State::kLeaving;
  session_.is_service_thread() ? Collect(false) : session_.CollectNow();
  State leaving = State::kLeaving;
  if (!state_.compare_exchange_strong(leaving, State::kAway)) return;
  was_left_behind_ = true;
  activity_.Suspend();
}

// Turning records off loses the times of work that has not ended.
void ActivityCollector::AwaitWorkInFlight() {
  calls_.captures().UnlessAny([&] { AwaitGpu(os::NowNs() + kLongestDrainNs, nullptr); });
}

bool ActivityCollector::AwaitGpu(int64_t deadline_ns, const std::function<bool()>& give_up) {
  const std::lock_guard lock(contexts_mutex_);
  return std::ranges::all_of(contexts_, [&](CUcontext context) {
    return WaitForWork(context, deadline_ns - os::NowNs(), give_up) == CUDA_SUCCESS;
  });
}

bool ActivityCollector::AwaitWork(int64_t deadline_ns) {
  // Another thread's capture is likely to end soon.
  const int64_t patience_ns = std::min(deadline_ns, os::NowNs() + kLongestDrainNs);
  while (calls_.captures().any() && os::NowNs() < patience_ns) os::SleepNs(os::kMillisecondNs);
  return SynchronizeUnlessCapturing(deadline_ns);
}

bool ActivityCollector::SynchronizeUnlessCapturing(int64_t deadline_ns) {
  const RightOfWay first;
  bool has_ended = false;
  calls_.captures().UnlessAny([&] {
    std::unique_lock lock(contexts_mutex_);
    const std::vector<CUcontext> contexts(contexts_.begin(), contexts_.end());
    lock.unlock();
    has_ended = SynchronizeContexts(contexts, deadline_ns);
  });
  return has_ended;
}

bool ActivityCollector::Leave() {
  leaves_ = true;
  guest::DismissActivityOwner();
  return !was_left_behind_;
}

void ActivityCollector::LeaveBesideLaunches(bool gpu_ends_its_work) {
  const RightOfWay first;
  // A launch that is in progress as the records go off would spoil those of the next session.
  const CallGate::Closed gate(CallClass::kWork);
  CallGate::AwaitEndOf(CallClass::kLaunch, os::NowNs() + kLongestDrainNs);
  // A capture cannot end while its launches are held, so it is not waited for.
  if (gpu_ends_its_work) SynchronizeUnlessCapturing(os::NowNs() + kLongestDrainNs);
  Leave();
}

void ActivityCollector::ForgetContexts() {
  const std::lock_guard lock(contexts_mutex_);
  contexts_.clear();
}

void ActivityCollector::FreeBuffers(bool finalised) {
  buffers = nullptr;
  buffers_.FreeIdle(finalised);
}

void ActivityCollector::OnContext(CUcontext context, bool exists) {
  const std::lock_guard lock(contexts_mutex_);
  if (exists) {
    contexts_.insert(context);
  } else {
    contexts_.erase(context);
  }
}

void ActivityCollector::Collect(bool exiting) {
  State state = state_;
  // A flush now would take the guest's records from it early, and some guests then lose them.
  if (state == State::kAway && session_.ended()) return;
  if (state == State::kAway && !exiting) return guest::OfferActivityToOwner();
  if (state != State::kCollecting && state != State::kLeaving) return;
  CallTracer::Unrecorded([&] {
    Flush();
    if (state == State::kCollecting) {
      if (!exiting && !session_.ended()) activity_.Settle();
    } else if (state_ == State::kLeaving) {
      activity_.Suspend();
      cupti_.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
      buffers_.SendReturned();
      state_.compare_exchange_strong(state, State::kAway);
    }
  });
}

void ActivityCollector::SendReturned() {
  if (state_ != State::kStopped) buffers_.SendReturned();
}

void ActivityCollector::Flush() {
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
}

void ActivityCollector::SetBlindness(wire::Blindness reason) {
  const std::lock_guard lock(blindness_mutex_);
  if (std::exchange(blindness_, reason) == reason) return;
  calls_.Pause(reason == wire::Blindness::kOtherProfiler);
  session_.Definitions()->Write(wire::Unobserved{.reason = reason, .ticks = session_.Ticks()});
  if (reason != wire::Blindness::kOtherProfiler) return;
  session_.Notify(wire::Severity::kWarning, "cupti_taken",
                  "The program ran a profiler of its own, and CUPTI serves one at a time. Its CUDA "
                  "calls and GPU work of those stretches are in that profiler's results alone; "
                  "here the time counts as unobserved, not as idle.");
}

}  // namespace wg::probe::cuda
