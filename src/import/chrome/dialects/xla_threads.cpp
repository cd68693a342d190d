#include "import/chrome/dialects/xla_threads.h"

namespace wg::import::chrome {
namespace {

constexpr int kMostComparedThreads = 256;

}  // namespace

void XlaThreads::OnRange(const Event& range) {
  auto& open = open_[{range.pid, range.tid}];
  while (!open.empty() && open.back().second <= range.start_ns) open.pop_back();
  open.emplace_back(range.start_ns, range.end_ns);
}

void XlaThreads::OnCall(const Event& call) {
  CallTrack& track = tracks_[{call.pid, call.tid}];
  ++track.calls;
  Votes* closest = nullptr;
  int64_t shortest_ns = 0;
  auto thread = open_.lower_bound({call.pid, store::kNull});
  for (int left = kMostComparedThreads;
       left > 0 && thread != open_.end() && thread->first.first == call.pid; --left) {
    auto& open = thread->second;
    while (!open.empty() && open.back().second <= call.start_ns) open.pop_back();
    if (open.empty()) {
      thread = open_.erase(thread);
      continue;
    }
    // A thread in a call cannot close a range.
    const auto [start_ns, end_ns] = open.back();
    if (end_ns >= call.end_ns) {
      Votes& votes = track.votes[thread->first.second];
      ++votes.enclosing;
      if (closest == nullptr || end_ns - start_ns < shortest_ns) {
        closest = &votes;
        shortest_ns = end_ns - start_ns;
      }
    }
    ++thread;
  }
  if (closest != nullptr) ++closest->closest;
}

int64_t XlaThreads::ThreadOf(const Event& call) {
  const auto found = tracks_.find({call.pid, call.tid});
  if (found == tracks_.end()) return call.tid;
  CallTrack& track = found->second;
  if (track.thread != store::kNull) return track.thread;
  track.thread = call.tid;
  int64_t most = 0;
  for (const auto& [thread, votes] : track.votes) {
    if (votes.enclosing * 10 < track.calls * 9 || votes.closest <= most) continue;
    most = votes.closest;
    track.thread = thread;
  }
  return track.thread;
}

}  // namespace wg::import::chrome
