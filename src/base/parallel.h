#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace wg {

// Calls `work` with each number below `count`, the lowest first, on up to eight cores. It throws
// what `work` throws, once all threads have ended.
template <class Work>
void ForEachInParallel(size_t count, const Work& work) {
  static const size_t kThreads = std::min(std::thread::hardware_concurrency(), 8U);
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min(kThreads, count); ++i) others.push_back(std::async(drain));
  drain();
  for (auto& other : others) other.get();
}

}  // namespace wg
