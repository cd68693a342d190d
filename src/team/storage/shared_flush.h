// Flushes one file for many threads, one flush at a time. Flushes that overlap lock the file's
// pages while they wait for each other, and so hold up whoever writes to it.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace wg::team {

class SharedFlush {
 public:
  // `flush` returns 0, or the reason that it failed.
  explicit SharedFlush(std::function<int()> flush) : flush_(std::move(flush)) {}

  // Gives the result of a flush that began after this call did.
  int Await();

 private:
  const std::function<int()> flush_;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool flushing_ = false;
  std::shared_ptr<std::optional<int>> next_result_;
};

}  // namespace wg::team
