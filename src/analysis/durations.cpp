// Two passes give exact medians: the first finds the narrow bucket that holds each one, and the
// second counts the single values in those buckets alone.
#include "analysis/durations.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <tuple>

#include "analysis/columns.h"
#include "analysis/duration_tally.h"
#include "analysis/key_map.h"

namespace wg::analysis {
namespace {

constexpr size_t kMaxThreads = 16;

// Each thread has a State of its own, and calls `add(state, group, duration_ns)` for its rows. A
// group is the ids of the name and the qualifier; the duration may be null.
template <class State, class Add>
std::vector<State> ScanInParallel(const Selection& selection, const DurationQuery& query, Add add) {
  const auto chunks = selection.Chunks(query.table);
  const auto columns = ColumnsNamed(query.table, {"name", query.qualifier, query.from, query.to});
  std::atomic<size_t> next = 0;
  const auto scan = [&] {
    State state;
    store::ChunkReader reader(selection.trace());
    const auto column = [&](std::string_view name) { return Loaded(reader, query.table, name); };
    for (size_t chunk = next++; chunk < chunks.size(); chunk = next++) {
      selection.Load(reader, *chunks[chunk], columns);
      const auto names = column("name"), qualifiers = column(query.qualifier);
      const auto from = column(query.from), to = column(query.to);
      for (size_t i = 0; i < names.size(); ++i) {
        const uint64_t qualifier = qualifiers.empty() ? 0 : qualifiers[i];
        add(state, Key<1>{static_cast<int64_t>(qualifier << 32) | names[i]},
            Elapsed(from[i], to[i]));
      }
    }
    return state;
  };

  const size_t threads =
      std::min<size_t>({std::thread::hardware_concurrency(), kMaxThreads, chunks.size()});
  std::vector<std::future<State>> others;
  for (size_t i = 1; i < threads; ++i) others.push_back(std::async(scan));
  std::vector<State> states;
  states.push_back(scan());
  for (std::future<State>& other : others) states.push_back(other.get());
  return states;
}

struct Group {
  DurationTally tally;
  int64_t missing = 0;
};
using Groups = KeyMap<1, Group>;

Groups TallyGroups(const Selection& selection, const DurationQuery& query) {
  auto states =
      ScanInParallel<Groups>(selection, query, [](Groups& groups, Key<1> key, int64_t ns) {
        const auto found = groups.find(key);
        Group& group = found != groups.end() ? found.value() : groups[key];
        if (ns == kNull) {
          ++group.missing;
        } else {
          group.tally.Add(ns);
        }
      });
  for (; states.size() > 1; states.pop_back()) {
    for (const auto& [key, group] : states.back()) {
      states[0][key].tally.Merge(group.tally);
      states[0][key].missing += group.missing;
    }
  }
  return std::move(states[0]);
}

struct OpenMedian {
  DurationTally::MedianPlace place;
  int64_t row;  // In the result.
};

void SettleMedians(const Selection& selection, const DurationQuery& query,
                   const KeyMap<1, OpenMedian>& open, std::vector<DurationStats>& result) {
  using Counts = KeyMap<2, int64_t>;  // By row and duration.
  const auto states =
      ScanInParallel<Counts>(selection, query, [&](Counts& counts, Key<1> key, int64_t ns) {
        const auto found = open.find(key);
        if (found == open.end()) return;
        const auto& [place, row] = found->second;
        // One comparison, as the lower bound alone would be mispredicted half of the time.
        const uint64_t above_low = static_cast<uint64_t>(ns) - place.low_ns;
        if (above_low <= static_cast<uint64_t>(place.high_ns - place.low_ns)) ++counts[{row, ns}];
      });

  std::vector<std::tuple<int64_t, int64_t, int64_t>> sorted;
  for (const Counts& counts : states) {
    for (const auto& [key, count] : counts) sorted.emplace_back(key[0], key[1], count);
  }
  std::ranges::sort(sorted);
  std::vector<int64_t> ranks(result.size());
  for (const auto& [key, median] : open) ranks[median.row] = median.place.rank;
  for (const auto& [row, ns, count] : sorted) {
    if (ranks[row] >= 0) result[row].median_ns = ns;
    ranks[row] -= count;
  }
}

}  // namespace

std::vector<DurationStats> MeasureDurations(const Selection& selection,
                                            const DurationQuery& query) {
  Groups groups = TallyGroups(selection, query);
  std::vector<DurationStats> result;
  KeyMap<1, OpenMedian> open;
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    const auto ids = static_cast<uint64_t>(group.key()[0]);
    DurationTally& tally = group.value().tally;
    DurationStats& stats = result.emplace_back(
        DurationStats{.name = selection.trace().text(static_cast<uint32_t>(ids)),
                      .qualifier = selection.trace().text(ids >> 32),
                      .count = tally.count(),
                      .missing = group.value().missing});
    if (tally.count() == 0) continue;
    stats.total_ns = tally.total_ns();
    stats.min_ns = tally.min_ns();
    stats.max_ns = tally.max_ns();
    stats.stddev_ns = tally.stddev_ns();
    const DurationTally::MedianPlace place = tally.FindMedian();
    stats.median_ns = place.low_ns;
    if (place.low_ns < place.high_ns) open[group.key()] = {place, std::ssize(result) - 1};
  }
  if (!open.empty()) SettleMedians(selection, query, open, result);

  std::ranges::sort(result, [](const DurationStats& left, const DurationStats& right) {
    return std::tie(right.total_ns, left.name.view, left.qualifier.view) <
           std::tie(left.total_ns, right.name.view, right.qualifier.view);
  });
  return result;
}

}  // namespace wg::analysis
