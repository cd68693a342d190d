#pragma once

#include <atomic>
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
  ~Worker();

  void Wake();

 private:
  void Run();

  std::function<bool()> step_;
  std::chrono::milliseconds period_;
  std::function<void(std::string_view)> tell_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace wg::team
