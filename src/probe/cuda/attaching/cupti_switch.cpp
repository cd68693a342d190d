#include "probe/cuda/attaching/cupti_switch.h"

#include <fmt/core.h>

#include <chrono>

#include "probe/cuda/attaching/graph_watch.h"
#include "probe/cuda/attaching/release.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/attaching/standstill.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/stacks/stacks.h"

namespace wg::probe::cuda {
namespace {

// A program that opens windows itself may open the next in a moment.
constexpr int64_t kLingerNs = os::kSecondNs;
constexpr int kMostRestsByTheProgram = 16;
// For a thread that has opened one, and would launch its first kernels unseen.
constexpr int64_t kLongestAttachNs = 10 * os::kSecondNs;
// A program that is further ahead of its GPU hardly notices CUPTI.
constexpr int64_t kLongestQueueNs = os::kSecondNs;
constexpr int64_t kLongestQueueAtEndNs = 5 * os::kSecondNs;

constexpr std::string_view kBusy = "the program's GPU work and CUDA calls never came to rest";
constexpr std::string_view kInterrupted = "the program is ending";  // Or it is needed again.
// From the shim's word of a graph to the call that begins it.
constexpr int64_t kJustNowNs = 20 * os::kMillisecondNs;

}  // namespace

CuptiSwitch::CuptiSwitch(Session& session, const nvidia::Cupti& cupti, CUpti_CallbackFunc callback,
                         CallTracer& calls, ActivitySwitch& activity, ActivityCollector& collector,
                         std::function<bool()> attach)
    : session_(session),
      cupti_(cupti),
      callback_(callback),
      calls_(calls),
      activity_(activity),
      collector_(collector),
      attach_(std::move(attach)) {}

void CuptiSwitch::Collect(bool exiting) {
  collector_.Collect(exiting);
  if (!exiting) FollowCapture();
}

void CuptiSwitch::OnWake() {
  collector_.SendReturned();
  FollowCapture();
}

void CuptiSwitch::OnCapture(bool on) {
  const wire::Settings& settings = session_.settings();
  rest_at_ns_ = os::NowNs() + (settings.gate_moves ? 0 : kLingerNs);
  wanted_ = on;
  if (!on) {
    SendWindow(false);
    // With no calls to go by, the recorder cannot tell which work to leave out.
    if (settings.api == wire::ApiDetail::kNone && !ending_) activity_.OnCapture(false);
  } else if (const std::unique_lock lock(switching_, std::try_to_lock);
             lock && state_ != State::kDetached) {
    return Trace();
  }
  session_.Wake();
  if (!on || settings.gate_moves) return;
  const int64_t deadline_ns = os::NowNs() + kLongestAttachNs;
  while (!window_is_sent_ && !ending_ && os::NowNs() < deadline_ns) os::SleepNs(100'000);
}

bool CuptiSwitch::IfAttached(const std::function<void()>& body) {
  const std::unique_lock lock(switching_, std::chrono::nanoseconds(kLongestQueueNs));
  if (!lock || state_ == State::kDetached) return false;
  body();
  return true;
}

void CuptiSwitch::FollowCapture() {
  const std::unique_lock lock(switching_, std::try_to_lock);
  if (!lock || ending_) return;
  // One that was begun before CUPTI was detached has been seen.
  const bool has_new_graph = LastGraphBegunNs() > detached_ns_;
  if (state_ == State::kDetached && (wanted_ || has_new_graph)) {
    if (!attach_failed_) attach_failed_ = !attach_();
    if (!attach_failed_) state_ = State::kWatching;
    LetGraphsBegin(true);
  }
  if (wanted_) {
    if (state_ == State::kDetached) return SendWindow(true);  // Which is then unobserved.
    if (!window_is_sent_) Trace();
  } else if (state_ == State::kTracing ? os::NowNs() >= rest_at_ns_ : HasWatchedEnough()) {
    Rest();
  }
}

bool CuptiSwitch::HasWatchedEnough() const {
  const bool awaits_first_window = !session_.settings().begins_detached && detached_ns_ == 0;
  return state_ == State::kWatching && !awaits_first_window && !AreGraphsBeingMade();
}

void CuptiSwitch::Trace() {
  if (state_ != State::kTracing) calls_.HearTracedCalls();
  activity_.OnCapture(true);
  // With no calls to go by, any graph may be launched.
  if (session_.settings().api == wire::ApiDetail::kNone && calls_.may_have_graphs())
    NoteTracedGraph();
  calls_.SetReady(true);
  state_ = State::kTracing;
  SendWindow(true);
}

// Records stay on until CUPTI is gone or known to stay: see release.cpp on graphs.
void CuptiSwitch::Rest() {
  stacks::EndDetail();
  std::string_view reason = WhyItStaysBetweenWindows();
  if (reason.empty()) reason = Release(kLongestQueueNs);
  rests_ += reason.empty();
  if (reason.empty() || reason == kInterrupted) return;
  calls_.SetReady(false);
  if (state_ == State::kTracing) activity_.OnCapture(false);
  state_ = State::kStaying;
  SayItStays("between capture windows", reason);
}

std::string_view CuptiSwitch::WhyItStaysBetweenWindows() const {
  if (session_.settings().plan.engine != wire::Engine::kTimeline) return "it is taking samples";
  if (session_.capture().awaits_profiler_start()) return "only CUPTI can see cudaProfilerStart";
  if (calls_.has_conditional_graphs())
    return "graphs would lose the kernels in their loops and branches";
  const wire::Settings& settings = session_.settings();
  if (!settings.begins_detached && !AreGraphsWatched())
    return "graphs that are made meanwhile would lose their lines";
  if (!settings.gate_moves && rests_ >= kMostRestsByTheProgram)
    return "the program opens many of them, and each attachment costs some GPU memory";
  return {};
}

std::string_view CuptiSwitch::Release(int64_t longest_queue_ns) {
  if (collector_.has_stopped()) return "it has failed";
  std::string_view reason = WhyCuptiStays(cupti_);
  if (!reason.empty()) return reason;
  const bool between_windows = !ending_;
  const int64_t start_ns = os::NowNs();
  const auto is_interrupted = [&] {
    return session_.exiting() ||
           (between_windows && (wanted_ || ending_ || LastGraphBegunNs() > start_ns - kJustNowNs));
  };
  const auto await_gpu = [&](int64_t deadline_ns) {
    return !is_interrupted() && collector_.AwaitGpu(deadline_ns, is_interrupted);
  };
  const auto finalize = [&] {
    const auto no_guest = guest::KeepOut();
    LetGraphsBegin(!between_windows);
    reason = is_interrupted() ? kInterrupted : WhyCuptiStays(cupti_);
    if (!reason.empty()) return;
    if (!collector_.Leave() || !FinalizeCupti(cupti_, callback_)) {
      reason = "it could not be shut down";
      if (between_windows) collector_.Start();
      return;
    }
    calls_.OnDetached();
    activity_.OnDetached();
    state_ = State::kDetached;
    detached_ns_ = start_ns;
    session_.ring_header().is_detached = true;
  };
  // A standstill needs to know which threads are inside a call.
  if (state_ != State::kTracing) calls_.HearTracedCalls();
  bool was_still = false;
  CallTracer::Unrecorded(
      [&] { was_still = InStandstill(calls_, await_gpu, longest_queue_ns, finalize); });
  if (state_ != State::kDetached) LetGraphsBegin(true);
  return was_still ? reason : is_interrupted() ? kInterrupted : kBusy;
}

void CuptiSwitch::AwaitWork(int64_t deadline_ns) {
  const std::unique_lock lock(switching_, std::chrono::nanoseconds(deadline_ns - os::NowNs()));
  is_drained_ = lock && state_ != State::kDetached && collector_.AwaitWork(deadline_ns);
}

void CuptiSwitch::Detach() {
  const std::unique_lock lock(switching_, std::chrono::nanoseconds(kLongestQueueNs));
  if (!lock) return;  // It is still waiting to attach.
  if (state_ != State::kDetached) {
    const std::string_view reason = is_drained_ ? Release(kLongestQueueAtEndNs) : kBusy;
    if (!reason.empty()) {
      // The subscription stays, with its callbacks. To end it would free what CUPTI reads, with no
      // lock, in other threads' calls.
      collector_.LeaveBesideLaunches(is_drained_);
      if (!collector_.has_stopped()) SayItStays("after this recording", reason);
    }
  }
  collector_.FreeBuffers(state_ == State::kDetached);
}

void CuptiSwitch::SayItStays(std::string_view when, std::string_view reason) {
  session_.Notify(
      wire::Severity::kInfo, "cupti_stays",
      fmt::format("CUPTI stays attached {}, since {}. The program's CUDA calls then take "
                  "longer. The trace is not affected.",
                  when, reason));
}

// The recorder's own window begins before CUPTI is ready, and that time was not observed.
void CuptiSwitch::SendWindow(bool on) {
  if (on) session_.ring_header().is_detached = false;
  const bool may_be_late = session_.settings().gate_moves || detached_ns_ != 0;
  if (window_is_sent_.exchange(on) != on && may_be_late)
    session_.Definitions()->Write(wire::Window{.on = on, .ticks = session_.Ticks()});
}

}  // namespace wg::probe::cuda
