#include "model/ranges/range_sweep.h"

#include <queue>

#include "model/null_times.h"

namespace wg::model {

void RangeSweep::Run(const Selection& of_ranges, const Selection& of_work, int64_t from_ns) {
  of_ranges_ = &of_ranges;
  origins_ = Origins(of_work.trace());
  store::ChunkReader reader(of_ranges.trace());
  auto chunks = of_ranges.Chunks(store::TableId::ranges);
  std::erase_if(chunks, [&](const store::Chunk* chunk) {
    return chunk->max_ns < from_ns && (!chunk->keyed || !HasNullTimes(reader, *chunk));
  });
  TimeOrder<HostRange> ranges(of_ranges.trace(), chunks, std::bind_front(LoadRanges, of_ranges));

  constexpr auto kEndsLater = [](const HostRange& left, const HostRange& right) {
    return left.end_ns > right.end_ns;
  };
  std::priority_queue<HostRange, std::vector<HostRange>, decltype(kEndsLater)> open;
  const auto close_until = [&](int64_t time_ns) {
    for (; !open.empty() && open.top().end_ns <= time_ns; open.pop()) Close(open.top());
  };
  WorkInOrder(of_work, &Work::call_start_ns, from_ns).ForEach([&](const Work& work) {
    for (; ranges.Peek() != nullptr && ranges.Peek()->time_ns <= work.time_ns; ranges.Pop()) {
      const HostRange& range = *ranges.Peek();
      if (range.end_ns <= work.time_ns) continue;  // It came and went with no launch.
      if (LeavesOut(range)) continue;
      Open(range);
      open.push(range);
    }
    close_until(work.time_ns);
    Launch(work, origins_.Of(work));
  });
  close_until(kNever);
}

std::vector<const RangeIndex::Entry*> RangeSweep::CapturedIn(const WorkMoments& moments) {
  if (moments.capture.time_ns == kNull) return {};
  if (!around_captures_) {
    std::vector<Key<2>> captures;
    for (const auto& [key, origin] : origins_.all()) captures.push_back({key[0], origin.time_ns});
    std::ranges::sort(captures);
    around_captures_.emplace(*of_ranges_, [&](const HostRange& range) {
      const auto next = std::ranges::lower_bound(captures, Key<2>{range.process, range.time_ns});
      return next != captures.end() && *next < Key<2>{range.process, range.end_ns};
    });
  }
  return around_captures_->OpenAt(moments.capture);
}

}  // namespace wg::model
