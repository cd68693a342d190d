#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "probe/backend.h"
#include "probe/cuda/activity_buffers.h"
#include "probe/cuda/activity_switch.h"
#include "probe/cuda/call_tracer.h"
#include "probe/cuda/guest/activity.h"

namespace wg::probe::cuda {

// Collects CUPTI's activity records while they are the probe's, hands them to the program's own
// profiler when that wants them, and tells the recorder when it cannot see. A session has one.
class ActivityCollector final : public Backend, public guest::ActivityOwner {
 public:
  ActivityCollector(Session& session, const nvidia::Cupti& cupti, const LoadedKernels& kernels,
                    ActivitySwitch& activity, CallTracer& calls);

  void Start();
  // CUPTI has failed for good.
  void Stop();

  void OnContext(CUcontext context, bool exists);

  void Collect(bool exiting) override;
  void OnWake() override;
  void OnCapture(bool on) override { activity_.OnCapture(on); }
  void AwaitWork(int64_t deadline_ns) override;
  void Detach() override;
  void Take() override;
  void GiveWay() override;

 private:
  enum class State : uint8_t { kAway, kCollecting, kLeaving, kStopped };

  void Flush();
  void AwaitWorkInFlight();
  void SetBlindness(wire::Blindness reason);

  Session& session_;
  const nvidia::Cupti& cupti_;
  ActivitySwitch& activity_;
  CallTracer& calls_;
  ActivityBuffers buffers_;
  std::atomic<State> state_ = State::kAway;
  std::mutex contexts_mutex_;
  std::set<CUcontext> contexts_;
  std::atomic<bool> is_drained_ = false;
  std::mutex blindness_mutex_;
  wire::Blindness blindness_ = wire::Blindness::kNone;
};

}  // namespace wg::probe::cuda
