#include <map>
#include <queue>

#include "analysis/views/views.h"
#include "base/key_map.h"
#include "model/observed_time.h"
#include "model/work.h"

namespace wg::analysis {
namespace {

// Work is in its stream's queue from the start of its call until it starts on the device.
struct Queue {
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> starts_ns;
  TimeSpan in_use;
  int64_t unobserved_ns = 0;  // Of that, while it seemed empty.
  int64_t launches = 0;
  int64_t unknown = 0;
  int64_t max_depth = kNull;
  int64_t waited_ns = kNull;
  int64_t max_latency_ns = kNull;

  void Add(const Work& work, const ObservedTime& observed) {
    const int64_t latency_ns = Elapsed(work.call_start_ns, work.start_ns);
    if (latency_ns == kNull) return void(++unknown);
    ++launches;
    while (!starts_ns.empty() && starts_ns.top() <= work.call_start_ns) starts_ns.pop();
    starts_ns.push(work.start_ns);
    max_depth = std::max(max_depth, static_cast<int64_t>(starts_ns.size()));
    max_latency_ns = std::max(max_latency_ns, latency_ns);
    AddTo(waited_ns, latency_ns);
    if (!observed.complete() && !in_use.empty()) {
      unobserved_ns += observed.MissedIn(work.process).Within({in_use.end_ns, work.call_start_ns});
    }
    in_use.Include(work.call_start_ns);
    in_use.Include(work.start_ns);
  }
};

}  // namespace

Table QueuesView(const Selection& selection) {
  std::map<Key<3>, Queue> queues;
  const ObservedTime observed(selection);
  WorkInOrder(selection, &Work::call_start_ns).ForEach([&](const Work& work) {
    queues[{work.process, work.device, work.stream}].Add(work, observed);
  });

  Table table({{"process"},
               {"device"},
               {"stream", Unit::kPlain, Priority::kEssential},
               {"launches", Unit::kCount},
               {"mean_depth", Unit::kReal},
               {"max_depth", Unit::kCount, Priority::kEssential},
               {"mean_latency_ns", Unit::kDuration},
               {"max_latency_ns", Unit::kDuration, Priority::kDetail},
               {"unknown", Unit::kCount, Priority::kUnlessZero}});
  for (const auto& [key, queue] : queues) {
    table.Add({key[0], key[1], key[2], queue.launches,
               Ratio(queue.waited_ns, Elapsed(queue.unobserved_ns, queue.in_use.length_ns())),
               queue.max_depth, Mean(queue.waited_ns, queue.launches), queue.max_latency_ns,
               queue.unknown});
  }
  return table;
}

}  // namespace wg::analysis
