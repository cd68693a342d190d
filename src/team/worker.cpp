#include "team/worker.h"

#include <utility>

#include "base/memory_budget.h"
#include "team/client/uploader.h"

namespace wg::team {

Worker::Worker(std::function<bool()> step, std::chrono::milliseconds period,
               std::function<void(std::string_view)> tell)
    : step_(std::move(step)),
      period_(period),
      tell_(std::move(tell)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Worker::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

void Worker::Run(const std::stop_token& stop) {
  client::Backoff backoff;
  std::string last_failure;
  while (!stop.stop_requested()) {
    try {
      const bool more = step_();
      backoff.Reset();
      last_failure.clear();
      if (more) continue;
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, period_, [&] { return std::exchange(woken_, false); });
    } catch (const JobCancelled&) {
      return;  // The server is stopping.
    } catch (const std::exception& error) {
      if (!stop.stop_requested() && std::exchange(last_failure, error.what()) != error.what()) {
        tell_(last_failure + "\n  The server will keep trying.");
      }
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, std::chrono::nanoseconds(backoff.NextNs()),
                        [] { return false; });
    }
  }
}

}  // namespace wg::team
