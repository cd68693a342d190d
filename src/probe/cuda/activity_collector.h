#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

#include "probe/cuda/activity_buffers.h"
#include "probe/cuda/activity_switch.h"
#include "probe/cuda/call_tracer.h"
#include "probe/cuda/guest/activity.h"

namespace wg::probe::cuda {

// Collects CUPTI's activity records while they are the probe's, hands them to the program's own
// profiler when that wants them, and tells the recorder when it cannot see. A session has one.
class ActivityCollector final : public guest::ActivityOwner {
 public:
  ActivityCollector(Session& session, const nvidia::Cupti& cupti, const LoadedKernels& kernels,
                    ActivitySwitch& activity, CallTracer& calls);

  // Each time that CUPTI has been attached.
  void Start();
  // CUPTI has failed for good.
  void Stop();
  bool has_stopped() const { return state_ == State::kStopped; }

  void OnContext(CUcontext context, bool exists);
  // While CUPTI is detached, they may be destroyed unseen.
  void ForgetContexts();

  // These two are for the service thread.
  void Collect(bool exiting);
  void SendReturned();

  // Each waits for the work that has been launched so far, and returns whether it has ended. The
  // first must not run beside a graph's capture, and needs driver 555.
  bool AwaitGpu(int64_t deadline_ns, const std::function<bool()>& give_up);
  bool AwaitWork(int64_t deadline_ns);

  // Turns the records off and sends the last of them. The first is for a standstill, and returns
  // false if the service thread may still be inside CUPTI.
  bool Leave();
  void LeaveBesideLaunches(bool gpu_ends_its_work);
  void FreeBuffers(bool finalised);

  void Take() override;
  void GiveWay() override;

 private:
  enum class State : uint8_t { kAway, kCollecting, kLeaving, kStopped };

  void Flush();
  void AwaitWorkInFlight();
  bool SynchronizeUnlessCapturing(int64_t deadline_ns);
  void SetBlindness(wire::Blindness reason);

  Session& session_;
  const nvidia::Cupti& cupti_;
  ActivitySwitch& activity_;
  CallTracer& calls_;
  ActivityBuffers buffers_;
  std::atomic<State> state_ = State::kAway;
  std::mutex contexts_mutex_;
  std::set<CUcontext> contexts_;
  std::atomic<bool> leaves_ = false;  // Of its own accord, and not for a guest.
  std::atomic<bool> was_left_behind_ = false;
  std::mutex blindness_mutex_;
  wire::Blindness blindness_ = wire::Blindness::kNone;
};

}  // namespace wg::probe::cuda
