#include "probe/service.h"

#include "os/clock.h"
#include "os/thread.h"
#include "probe/guard.h"
#include "probe/session.h"
#include "probe/thread_ids.h"

namespace wg::probe {
namespace {

constexpr int64_t kCollectPeriodNs = 100 * os::kMillisecondNs;
constexpr int64_t kLongestWaitNs = 5 * os::kSecondNs;

}  // namespace

Service::Service(Session& session, os::Wakeup& wake) : session_(session), wake_(wake) {}

void Service::AddBackend(Backend& backend) {
  const std::lock_guard lock(mutex_);
  backends_.push_back(&backend);
  if (!running_) {
    running_ = os::StartBackgroundThread("warpglass",
                                         [this, held = session_.shared_from_this()] { Run(); });
  }
  if (!running_) {
    session_.Notify(wire::Severity::kError, "no_service_thread",
                    "The probe could not start its thread, so GPU times are missing. Raise the "
                    "limit on threads (ulimit -u).");
  }
}

std::vector<Backend*> Service::Backends() {
  const std::lock_guard lock(mutex_);
  return backends_;
}

void Service::Stop() {
  stopped_ = true;
  wake_.Send();
}

void Service::CollectNow() {
  if (!running_ || stuck_) return;
  const uint64_t ticket = ++asked_;
  wake_.Send();
  for (const int64_t deadline_ns = os::NowNs() + kLongestWaitNs; served_ < ticket && !stopped_;) {
    if (os::NowNs() > deadline_ns) {
      stuck_ = true;
      return;
    }
    os::SleepNs(100'000);
  }
}

void Service::BeginExit() {
  if (exiting_thread_.exchange(os::ThreadId()) == 0) CollectNow();
}

template <class Visit>
void Service::ForEachBackend(Visit visit) {
  // If memory runs out, the results wait for the next round.
  Guarded([&] {
    for (Backend* backend : Backends()) visit(*backend);
  });
}

void Service::Run() {
  RememberThisThread(session_.Ticks());
  runs_here = true;
  for (int64_t due_ns = 0;;) {
    const int64_t until_due_ns = due_ns - os::ReadClockNs(CLOCK_MONOTONIC);
    const bool woken = wake_.Await(exiting() ? kCollectPeriodNs : until_due_ns);
    if (stopped_) return;
    const uint64_t asked = asked_;
    const int64_t now_ns = os::ReadClockNs(CLOCK_MONOTONIC);
    if (!exiting()) session_.capture().Refresh();
    if (asked != served_ || (!exiting() && now_ns >= due_ns)) {
      ForEachBackend([&](Backend& backend) { backend.Collect(exiting()); });
      due_ns = now_ns + kCollectPeriodNs;
      served_ = asked;
      stuck_ = false;
    } else if (woken && !exiting()) {
      ForEachBackend([](Backend& backend) { backend.OnWake(); });
    }
  }
}

}  // namespace wg::probe
