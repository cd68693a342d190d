// Two passes give exact medians: the first finds the narrow bucket that holds each one, and the
// second counts the single values in those buckets alone.
#include "analysis/totals/durations.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <tuple>

#include "analysis/totals/duration_tally.h"
#include "base/key_map.h"
#include "base/parallel.h"
#include "model/columns.h"
#include "store/spool.h"

namespace wg::analysis {
namespace {

constexpr size_t kMaxThreads = 32;
// In a map with this much room few names collide, and a lookup is one predictable step.
constexpr size_t kRoomyMap = 2048;
// A tally is large, so each thread keeps only this many. The rows of further names are sorted.
constexpr size_t kMostTallies = 16'000;

// The groups and durations of one chunk's rows. A group is the ids of the name and the qualifier.
class DurationReader {
 public:
  DurationReader(const Selection& selection, const DurationQuery& query)
      : selection_(selection), query_(query), reader_(selection.trace()) {}

  void Load(const store::Chunk& chunk) {
    const auto labels = ColumnsNamed(chunk.table, {"name", query_.qualifier});
    const auto from = ColumnsNamed(chunk.table, {query_.from});
    const auto to = ColumnsNamed(chunk.table, {query_.to});
    const auto column = [&](std::string_view name) { return Loaded(reader_, chunk.table, name); };
    durations_ns = {};
    if (selection_.kinds() == 0 && !query_.leaves_out) {
      reader_.Load(chunk, labels);
      durations_ns = reader_.QuickDifferences(chunk, std::countr_zero(from), std::countr_zero(to));
    }
    if (durations_ns.empty()) {
      const auto process = query_.leaves_out ? ColumnsNamed(chunk.table, {"process"}) : 0;
      selection_.Load(reader_, chunk, labels | from | to | process);
      elapsed_ns_.resize(reader_.size());
      std::ranges::transform(column(query_.from), column(query_.to), elapsed_ns_.begin(), Elapsed);
      if (query_.leaves_out) {
        const auto names = column("name"), processes = column("process"),
                   starts = column(query_.from), ends = column(query_.to);
        for (size_t i = 0; i < elapsed_ns_.size(); ++i) {
          if (elapsed_ns_[i] != kNull && query_.leaves_out(static_cast<uint32_t>(names[i]),
                                                           processes[i], {starts[i], ends[i]}))
            elapsed_ns_[i] = kNull;
        }
      }
      durations_ns = elapsed_ns_;
    }
    groups = column("name");
    if (query_.qualifier.empty()) return;
    qualified_.resize(reader_.size());
    std::ranges::transform(groups, column(query_.qualifier), qualified_.begin(),
                           [](int64_t name, int64_t qualifier) { return qualifier << 32 | name; });
    groups = qualified_;
  }

  std::span<const int64_t> groups;
  std::span<const int64_t> durations_ns;  // Negative where there is none.

 private:
  const Selection& selection_;
  const DurationQuery& query_;
  store::ChunkReader reader_;
  std::vector<int64_t> elapsed_ns_, qualified_;
};

// Each thread has a State of its own, and calls `add(state, rows)` for its chunks.
template <class State, class Add>
std::vector<State> ScanInParallel(const Selection& selection, const DurationQuery& query, Add add) {
  const auto chunks = selection.Chunks(query.table);
  std::atomic<size_t> next = 0;
  const auto scan = [&] {
    State state;
    DurationReader rows(selection, query);
    for (size_t chunk = next++; chunk < chunks.size(); chunk = next++) {
      rows.Load(*chunks[chunk]);
      add(state, rows);
    }
    return state;
  };

  const size_t threads =
      std::min<size_t>({std::thread::hardware_concurrency(), kMaxThreads, chunks.size()});
  std::vector<std::future<State>> others;
  for (size_t i = 1; i < threads; ++i) others.push_back(Async(scan));
  std::vector<State> states;
  states.push_back(scan());
  for (std::future<State>& other : others) states.push_back(other.get());
  return states;
}

struct Group {
  void Add(int64_t duration_ns) {
    if (duration_ns < 0) {
      ++missing;
    } else {
      tally.Add(duration_ns);
    }
  }

  DurationTally tally;
  int64_t missing = 0;
};
using Groups = KeyMap<1, Group>;

// The rows for which a thread had no tally.
struct Overflow {
  struct Row {
    int64_t group;
    int64_t duration_ns;
  };
  struct ByGroup {
    int64_t operator()(const Row& row) const { return row.group; }
  };

  store::Spool<Row, ByGroup> rows;
  size_t count = 0;
};

Groups TallyGroups(const Selection& selection, const DurationQuery& query, Overflow& overflow) {
  std::mutex mutex;
  auto states =
      ScanInParallel<Groups>(selection, query, [&](Groups& groups, const DurationReader& rows) {
        if (groups.empty()) groups.reserve(kRoomyMap);
        std::vector<Overflow::Row> rest;
        for (size_t i = 0; i < rows.groups.size(); ++i) {
          if (const auto found = groups.find({rows.groups[i]}); found != groups.end()) {
            found.value().Add(rows.durations_ns[i]);
          } else if (groups.size() < kMostTallies) {
            groups[{rows.groups[i]}].Add(rows.durations_ns[i]);
          } else {
            rest.push_back({rows.groups[i], rows.durations_ns[i]});
          }
        }
        const std::lock_guard lock(mutex);
        for (const Overflow::Row& row : rest) overflow.rows.Add(row);
        overflow.count += rest.size();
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
      ScanInParallel<Counts>(selection, query, [&](Counts& counts, const DurationReader& rows) {
        // Which rows lie in their bucket cannot be predicted, so they are gathered without a
        // branch.
        std::array<Key<2>, 256> inside;
        for (size_t i = 0; i < rows.groups.size();) {
          size_t gathered = 0;
          for (; i < rows.groups.size() && gathered < inside.size(); ++i) {
            const auto found = open.find({rows.groups[i]});
            if (found == open.end()) continue;
            const auto& [place, row] = found->second;
            inside[gathered] = {row, rows.durations_ns[i]};
            gathered += static_cast<uint64_t>(rows.durations_ns[i]) - place.low_ns <=
                        static_cast<uint64_t>(place.high_ns - place.low_ns);
          }
          for (const Key<2>& key : std::span(inside).first(gathered)) ++counts[key];
        }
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
  Overflow overflow;
  Groups groups = TallyGroups(selection, query, overflow);
  std::vector<DurationStats> result;
  result.reserve(std::min(groups.size() + overflow.count, selection.trace().text_count()));
  KeyMap<1, OpenMedian> open;
  open.reserve(kRoomyMap);
  const auto finish = [&](const Key<1>& key, Group& group) {
    const auto ids = static_cast<uint64_t>(key[0]);
    DurationTally& tally = group.tally;
    DurationStats& stats = result.emplace_back(
        DurationStats{.name = selection.trace().text(static_cast<uint32_t>(ids)),
                      .qualifier = selection.trace().text(ids >> 32),
                      .count = tally.count(),
                      .missing = group.missing});
    if (tally.count() == 0) return;
    stats.total_ns = tally.total_ns();
    stats.min_ns = tally.min_ns();
    stats.max_ns = tally.max_ns();
    stats.stddev_ns = tally.stddev_ns();
    const DurationTally::MedianPlace place = tally.FindMedian();
    stats.median_ns = place.low_ns;
    if (place.low_ns < place.high_ns) open[key] = {place, std::ssize(result) - 1};
  };
  for (decltype(overflow.rows)::Reader rows(overflow.rows); rows.Peek() != nullptr;) {
    const Key<1> key{rows.Peek()->group};
    const auto known = groups.find(key);
    Group own;
    Group& group = known != groups.end() ? known.value() : own;
    for (; rows.Peek() != nullptr && rows.Peek()->group == key[0]; rows.Pop()) {
      group.Add(rows.Peek()->duration_ns);
    }
    if (known == groups.end()) finish(key, own);
  }
  for (auto group = groups.begin(); group != groups.end(); ++group)
    finish(group.key(), group.value());
  if (!open.empty()) SettleMedians(selection, query, open, result);

  std::ranges::sort(result, [](const DurationStats& left, const DurationStats& right) {
    return std::tie(right.total_ns, left.name.view, left.qualifier.view) <
           std::tie(left.total_ns, right.name.view, right.qualifier.view);
  });
  return result;
}

}  // namespace wg::analysis
