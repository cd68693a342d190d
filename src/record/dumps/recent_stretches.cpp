#include "record/dumps/recent_stretches.h"

#include <algorithm>
#include <vector>

#include "os/clock.h"
#include "record/stretch.h"
#include "store/scan.h"

namespace wg::record {
namespace {

// History is measured in events, since the length of a step is not known beforehand, and too short
// a stretch would make the layers of one step look like a loop.
constexpr int64_t kHistoryEvents = 200'000;
constexpr int64_t kMostHistoryEvents = 2'000'000;
constexpr int64_t kLongestHistoryNs = 1800 * os::kSecondNs;
constexpr int64_t kMostNewEvents = 1'000'000;
// Of a longer backlog, the older part is passed over.
constexpr int64_t kMostBacklogEvents = 5'000'000;
// Rows may come this late, so a stretch is still worth a look for so long after the last event.
constexpr int64_t kLateRowsNs = 3 * os::kSecondNs;

// How the events are spread over time, as far as the chunks' headers tell.
class EventTimes {
 public:
  explicit EventTimes(const store::Trace& trace) {
    for (const store::TableSchema& table : store::Tables()) {
      if (table.id < store::TableId::api_calls || table.id == store::TableId::samples) continue;
      for (const store::Chunk& chunk : trace.chunks(table.id)) {
        if (chunk.rows == 0 || chunk.min_ns > chunk.max_ns) continue;
        ends_.emplace_back(chunk.max_ns, chunk.rows);
        if (table.id != store::TableId::cpu_samples) last_ns_ = std::max(last_ns_, chunk.max_ns);
      }
    }
    std::ranges::sort(ends_);
  }

  // The time that lies so many events before or after another; `otherwise_ns` if there are fewer.
  int64_t Before(int64_t time_ns, int64_t events, int64_t otherwise_ns) const {
    for (auto end = FirstAfter(time_ns); end != ends_.begin(); events -= end->second) {
      --end;
      if (events <= 0) return end->first;
    }
    return otherwise_ns;
  }
  int64_t After(int64_t time_ns, int64_t events, int64_t otherwise_ns) const {
    for (auto end = FirstAfter(time_ns); end != ends_.end(); ++end) {
      events -= end->second;
      if (events <= 0) return end->first;
    }
    return otherwise_ns;
  }
  // Of the program's own events. Samples go on while it does nothing.
  int64_t last_ns() const { return last_ns_; }

 private:
  using End = std::pair<int64_t, int64_t>;  // A chunk's last time, and its rows.

  std::vector<End>::const_iterator FirstAfter(int64_t time_ns) const {
    return std::ranges::upper_bound(ends_, time_ns, {}, &End::first);
  }

  std::vector<End> ends_;
  int64_t last_ns_ = store::kNull;
};

}  // namespace

void RecentStretches::Follow(const os::File& file, int64_t held_from_ns) {
  if (tail_ && held_from_ns == file_from_ns_) return tail_->Update();
  tail_.emplace(file.Duplicate());
  held_from_ns_ = file_from_ns_ = held_from_ns;
  for (const store::RunRow& run : store::ReadAll<store::RunRow>(tail_->trace())) {
    held_from_ns_ = std::max(held_from_ns_, run.start_ns);
    if (reached_ns_ == store::kNull) reached_ns_ = run.start_ns;
  }
}

std::optional<RecentStretches::Stretch> RecentStretches::Next(int64_t until_ns,
                                                              int64_t history_ns) {
  if (!tail_ || reached_ns_ == store::kNull) {
    reached_ns_ = until_ns;
    return std::nullopt;
  }
  const EventTimes events(tail_->trace());
  const int64_t new_from_ns = std::max(
      {reached_ns_, held_from_ns_, events.Before(until_ns, kMostBacklogEvents, reached_ns_)});
  missed_ns_ += new_from_ns - reached_ns_;

  int64_t to_ns = std::min(until_ns, events.After(new_from_ns, kMostNewEvents, until_ns));
  const int64_t oldest_ns =
      std::max({held_from_ns_, new_from_ns - kLongestHistoryNs,
                events.Before(new_from_ns, kMostHistoryEvents, held_from_ns_)});
  int64_t from_ns = std::max(
      oldest_ns,
      std::min(events.Before(new_from_ns, kHistoryEvents, oldest_ns), new_from_ns - history_ns));
  if (longest_ns_ != 0) {
    to_ns = std::min(to_ns, new_from_ns + longest_ns_ / 4);
    from_ns = std::max(from_ns, to_ns - longest_ns_);
  }
  reached_ns_ = std::max(to_ns, new_from_ns);
  tail_->ForgetBefore(oldest_ns);
  held_from_ns_ = oldest_ns;
  if (to_ns <= from_ns || events.last_ns() < new_from_ns - std::max(kLateRowsNs, longest_ns_))
    return std::nullopt;

  os::File copy = os::File::CreateInMemory("the last stretch");
  SaveStretch(tail_->trace(), from_ns, to_ns, std::nullopt, copy.Duplicate());
  return Stretch{store::Trace::Open(std::move(copy)), from_ns, to_ns};
}

}  // namespace wg::record
