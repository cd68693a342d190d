// Walks through time, telling which ranges are open as each piece of work is launched. A range
// holds the work whose call begins in [start_ns, end_ns) on its thread, whether or not ranges nest.
#pragma once

#include <cstdint>
#include <queue>
#include <vector>

#include "model/ranges/range_cover.h"
#include "model/work.h"

namespace wg::model {

struct SweptRange {
  int64_t time_ns;  // Its start.
  int64_t end_ns;   // kNever if it was not closed.
  int64_t process;
  int64_t thread;  // Or kAnyThread.
  uint32_t name;   // A text id.
};

TimeOrder<SweptRange> RangesInOrder(const Selection& selection);

// Calls the observer's Open(SweptRange), Close(SweptRange) and Launch(Work) in order. Every range
// that is opened is closed. Work whose call is unknown comes last, when none is open.
template <class Observer>
void SweepRanges(const Selection& of_ranges, const Selection& of_work, Observer& observer) {
  constexpr auto kEndsLater = [](const SweptRange& left, const SweptRange& right) {
    return left.end_ns > right.end_ns;
  };
  std::priority_queue<SweptRange, std::vector<SweptRange>, decltype(kEndsLater)> open;
  const auto close_until = [&](int64_t time_ns) {
    for (; !open.empty() && open.top().end_ns <= time_ns; open.pop()) observer.Close(open.top());
  };
  TimeOrder<SweptRange> ranges = RangesInOrder(of_ranges);
  WorkInOrder(of_work, &Work::call_start_ns).ForEach([&](const Work& work) {
    for (; ranges.Peek() != nullptr && ranges.Peek()->time_ns <= work.time_ns; ranges.Pop()) {
      const SweptRange& range = *ranges.Peek();
      if (range.end_ns <= work.time_ns) continue;  // It came and went with no launch.
      observer.Open(range);
      open.push(range);
    }
    close_until(work.time_ns);
    observer.Launch(work);
  });
  close_until(kNever);
}

}  // namespace wg::model
