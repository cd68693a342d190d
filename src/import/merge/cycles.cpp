#include "import/merge/cycles.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "import/merge/time_axis.h"
#include "store/scan.h"
#include "store/source.h"

namespace wg::import {

namespace {

// Returns what puts the ids in a column above `highest`, and raises that.
template <class Row>
int64_t ShiftAbove(const store::Trace& trace, int64_t Row::* column, int64_t& highest) {
  constexpr int64_t kLargestId = int64_t{1} << 40;
  int64_t low = kLargestId, high = 0;
  store::Scan<Row>(trace, store::Columns(column), [&](const Row& row) {
    if (row.*column < 0 || row.*column > kLargestId) return;
    low = std::min(low, row.*column);
    high = std::max(high, row.*column);
  });
  const int64_t shift = low > highest ? 0 : highest + 1 - low;
  highest = std::max(highest, high + shift);
  return shift;
}

}  // namespace

std::vector<Cycle> FindCycles(std::span<const store::Trace> traces,
                              std::span<const int64_t> shifts_ns) {
  using store::kNull;
  using Owner = std::tuple<std::string_view, std::string_view, int64_t, int64_t>;
  struct Stretch {
    int64_t start_ns;
    int64_t end_ns;
    size_t trace;
  };
  std::map<Owner, std::vector<Stretch>> by_owner;
  for (size_t trace = 0; trace < traces.size(); ++trace) {
    const auto runs = store::ReadAll<store::RunRow>(traces[trace]);
    // A recording numbers its stacks and much else by itself, so it always has its own processes.
    if (runs.size() != 1 || IsRecording(runs[0]) || runs[0].start_ns == kNull ||
        runs[0].end_ns == kNull || traces[trace].RowCount(store::TableId::clocks) == 0 ||
        traces[trace].RowCount(store::TableId::processes) == 0) {
      continue;
    }
    // PyTorch's counters and flows may have processes of their own, with small ids.
    const auto main = std::ranges::max(store::ReadAll<store::ProcessRow>(traces[trace]), {},
                                       &store::ProcessRow::pid);
    if (main.pid == kNull && main.host.empty()) continue;
    by_owner[{runs[0].source.view, main.host.view, main.pid, main.rank}].push_back(
        {runs[0].start_ns + shifts_ns[trace], runs[0].end_ns + shifts_ns[trace], trace});
  }
  std::vector<Cycle> cycles;
  cycles.reserve(traces.size());
  for (size_t trace = 0; trace < traces.size(); ++trace) cycles.push_back({trace});
  for (auto& [owner, list] : by_owner) {
    std::ranges::sort(list, {}, &Stretch::start_ns);
    // Processes in different containers can have one id, but one process's cycles never overlap.
    const auto overlap = [](const Stretch& one, const Stretch& next) {
      return next.start_ns < one.end_ns;
    };
    if (list.size() == 1 || std::ranges::adjacent_find(list, overlap) != list.end()) continue;
    int64_t correlation = -1, origin = -1;
    for (const Stretch& stretch : list) {
      const store::Trace& trace = traces[stretch.trace];
      cycles[stretch.trace] = {list[0].trace,
                               true,
                               stretch.start_ns,
                               stretch.end_ns,
                               ShiftAbove(trace, &store::CallRow::correlation, correlation),
                               ShiftAbove(trace, &store::OriginRow::origin, origin)};
    }
  }
  return cycles;
}

}  // namespace wg::import
