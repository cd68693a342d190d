#include "collectives/launches.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace wg::collectives {
namespace {

// From a call's return to a launch that was left to a later call, or to another thread.
constexpr int64_t kLongestDeferralNs = 10'000'000;

// The calls of one group, or a call that is in none.
struct Batch {
  std::span<const HostCall> calls;
  int64_t start_ns;
  std::vector<Launch*> launches;

  int64_t thread() const { return calls.back().thread; }
  int64_t end_ns() const { return calls.back().end_ns; }
};

std::vector<Batch> BatchesOf(std::vector<HostCall>& calls) {
  std::ranges::stable_sort(
      calls, {}, [](const HostCall& call) { return std::pair(call.thread, call.start_ns); });
  std::vector<Batch> batches;
  for (const HostCall& call : calls) {
    if (!batches.empty() && batches.back().thread() == call.thread &&
        batches.back().end_ns() == call.end_ns) {
      batches.back().calls = {batches.back().calls.data(), &call + 1};
    } else {
      batches.push_back({{&call, 1}, call.start_ns});
    }
  }
  return batches;
}

// The last of a thread's batches to begin by then, or nullptr.
Batch* LatestOf(std::vector<Batch>& batches, int64_t thread, int64_t time_ns) {
  const auto next = std::ranges::upper_bound(
      batches, std::pair(thread, time_ns), {},
      [](const Batch& batch) { return std::pair(batch.thread(), batch.start_ns); });
  return next != batches.begin() && next[-1].thread() == thread ? &next[-1] : nullptr;
}

// PyTorch reports the messages of a batch before the call that launches them all.
Batch* JoinMessages(std::vector<Batch>& batches, Batch& last, int64_t launch_ns) {
  const auto is_waiting = [&](const Batch& batch) {
    return batch.thread() == last.thread() && batch.launches.empty() &&
           IsMessage(batch.calls[0].operation) && launch_ns - batch.end_ns() < kLongestDeferralNs;
  };
  if (!is_waiting(last)) return nullptr;
  Batch* first = &last;
  while (first != batches.data() && is_waiting(first[-1])) --first;
  last.calls = {first->calls.data(), last.calls.data() + last.calls.size()};
  return &last;
}

void ShareOut(Batch& batch) {
  // A graph's node has a launch for each time that it ran.
  std::vector<int64_t> times;
  for (const Launch* launch : batch.launches) {
    if (times.empty() || times.back() != launch->time_ns) times.push_back(launch->time_ns);
  }
  const bool of_one_communicator = std::ranges::all_of(batch.calls, [&](const HostCall& call) {
    return call.communicator == batch.calls[0].communicator;
  });
  // NCCL does not promise in which order it launches for several communicators.
  if (!of_one_communicator) return;
  for (Launch* launch : batch.launches) {
    const size_t place = std::ranges::lower_bound(times, launch->time_ns) - times.begin();
    if (times.size() == batch.calls.size()) {
      launch->carries = batch.calls.subspan(place, 1);  // One thread drives several devices.
    } else if (place == 0) {
      launch->carries = batch.calls;
    }
  }
}

}  // namespace

std::vector<std::span<const HostCall>> TieLaunches(std::vector<HostCall>& calls,
                                                   std::vector<Launch>& launches) {
  std::vector<Batch> batches = BatchesOf(calls);
  std::ranges::stable_sort(launches, {}, &Launch::time_ns);
  std::set<int64_t> threads;
  for (const Batch& batch : batches) threads.insert(batch.thread());

  for (const bool within_call : {true, false}) {
    for (Launch& launch : launches) {
      Batch* batch = LatestOf(batches, launch.thread, launch.time_ns);
      const bool is_within = batch != nullptr && launch.time_ns <= batch->end_ns();
      if (is_within != within_call) continue;
      if (!is_within && batch != nullptr) {
        batch = launch.of_messages ? JoinMessages(batches, *batch, launch.time_ns) : nullptr;
      } else if (!threads.contains(launch.thread) && threads.size() <= 8) {
        // A non-blocking communicator launches from a thread of its own.
        for (const int64_t thread : threads) {
          Batch* latest = LatestOf(batches, thread, launch.time_ns);
          if (latest != nullptr && latest->launches.empty() &&
              launch.time_ns - latest->end_ns() < kLongestDeferralNs) {
            batch = latest;
          }
        }
      }
      if (batch != nullptr) batch->launches.push_back(&launch);
    }
  }

  std::vector<std::span<const HostCall>> stuck;
  for (Batch& batch : batches) {
    ShareOut(batch);
    if (batch.launches.empty() && batch.end_ns() == store::kMaxTimeNs) stuck.push_back(batch.calls);
  }
  return stuck;
}

}  // namespace wg::collectives
