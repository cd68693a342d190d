// The memory for the parts of uploads that are on their way to the disk.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "team/locks.h"

namespace wg::team {

// Any thread may call it.
class PartMemory {
 public:
  // So many keep a disk busy. Clearing more would cost more than waiting for one of them.
  static constexpr size_t kEnoughPages = 20;

  // With enough pages lent, a part waits for one for `patience`, and only then gets a new one. So
  // slow clients hold up no others.
  PartMemory(int64_t most_bytes, std::chrono::milliseconds patience)
      : budget_(most_bytes), patience_(patience) {}

  // Throws a 503 if there is none for 10 s. A part of the usual size gets one huge page, which a
  // disk takes much faster than 512 scattered ones.
  std::shared_ptr<char> Take(size_t bytes);

  // Whether many parts of the usual size are in flight.
  bool crowded() const;

 private:
  using Page = std::shared_ptr<char>;

  Page TakePage();
  void GiveBack(Page page);

  Budget budget_;
  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::atomic<size_t> lent_pages_ = 0;
  std::vector<Page> spare_pages_;  // A new one would have to be cleared.
};

}  // namespace wg::team
