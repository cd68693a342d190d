#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "base/memory_budget.h"

namespace wg {

// As std::async, but the thread is part of the caller's job, and so of its budget of memory.
template <class Work, class... Arguments>
auto Async(Work work, Arguments... arguments) {
  const auto in_job = [job = CurrentJob()](Work own, auto&&... values) {
    const JobScope scope(job);
    return std::invoke(own, std::forward<decltype(values)>(values)...);
  };
  return std::async(in_job, std::move(work), std::move(arguments)...);
}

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
  for (size_t i = 1; i < std::min(kThreads, count); ++i) others.push_back(Async(drain));
  drain();
  for (auto& other : others) other.get();
}

}  // namespace wg
