// Traces with CUPTI while capture is on, and detaches it in between wherever that is safe.
//
// Before the first window, and while graphs are being made, it may be attached only to watch the
// graphs and modules. Attaching waits for an idle GPU and detaching for a standstill, so both
// happen on the service thread, which the program can stop waiting for.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string_view>

#include "probe/backend.h"
#include "probe/cuda/activity_collector.h"

namespace wg::probe::cuda {

class CuptiSwitch final : public Backend {
 public:
  // CUPTI is attached at first. `attach` does that again, and returns whether it could.
  CuptiSwitch(Session& session, const nvidia::Cupti& cupti, CUpti_CallbackFunc callback,
              CallTracer& calls, ActivitySwitch& activity, ActivityCollector& collector,
              std::function<bool()> attach);

  void Collect(bool exiting) override;
  void OnWake() override;
  void OnCapture(bool on) override;
  void OnEnding() override { ending_ = true; }
  void AwaitWork(int64_t deadline_ns) override;
  void Detach() override;

  // Runs `body`, and keeps CUPTI attached meanwhile. False if it is not.
  bool IfAttached(const std::function<void()>& body);

 private:
  // It is attached with records off in the second and the last: for a while, or for a reason.
  enum class State : uint8_t { kDetached, kWatching, kTracing, kStaying };

  void FollowCapture();
  bool HasWatchedEnough() const;
  void Trace();
  void Rest();
  std::string_view WhyItStaysBetweenWindows() const;
  // Empty if it was done, and else why not.
  std::string_view Release(int64_t longest_queue_ns);
  void SayItStays(std::string_view when, std::string_view reason);
  void SendWindow(bool on);

  Session& session_;
  const nvidia::Cupti& cupti_;
  const CUpti_CallbackFunc callback_;
  CallTracer& calls_;
  ActivitySwitch& activity_;
  ActivityCollector& collector_;
  const std::function<bool()> attach_;

  std::timed_mutex switching_;
  std::atomic<State> state_ = State::kWatching;
  std::atomic<bool> wanted_ = false;
  std::atomic<bool> window_is_sent_ = false;
  std::atomic<int64_t> rest_at_ns_ = 0;
  std::atomic<int64_t> detached_ns_ = 0;
  std::atomic<bool> ending_ = false;
  int rests_ = 0;
  bool attach_failed_ = false;
  bool is_drained_ = false;
};

}  // namespace wg::probe::cuda
