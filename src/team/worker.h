#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>

namespace wg::team {

// A thread that calls `step` until that returns false, then rests for `period` or until it is
// woken. A failure is told, and tried again after a wait that grows.
class Worker {
 public:
  Worker(std::function<bool()> step, std::chrono::milliseconds period,
         std::function<void(std::string_view)> tell);

  void Wake();

 private:
  void Run(const std::stop_token& stop);

  std::function<bool()> step_;
  std::chrono::milliseconds period_;
  std::function<void(std::string_view)> tell_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool woken_ = false;
  std::jthread thread_;
};

}  // namespace wg::team
