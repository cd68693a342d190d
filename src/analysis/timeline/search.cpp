#include "analysis/timeline/search.h"

#include <cstdlib>

namespace wg::analysis::timeline {
namespace {

constexpr unsigned Bit(EventKind kind) { return 1U << static_cast<int>(kind); }
constexpr unsigned kUnderivedKinds = Bit(EventKind::kGpuRange) - 1;

// A track with derived events has no others, so any label tells.
EventKind SomeKindOf(const Track& track) { return KindOf(track.rows[0].whole.longest_label); }
bool IsDerived(const Track& track) { return SomeKindOf(track) >= EventKind::kGpuRange; }

Located At(const Track& track, size_t row, Lane::Reader& lane, size_t place) {
  const Event event = lane[place];
  return {&track, row, event, place - lane.CountBefore(event.start_ns)};
}

}  // namespace

Matches::Matches(const Timeline& timeline,
                 const std::function<bool(std::string_view)>& name_matches,
                 const std::vector<EventKind>& kinds, const std::vector<std::string>& causes)
    : duration_ns_(timeline.duration_ns()), kinds_(kinds.empty() ? kUnderivedKinds : 0) {
  for (const EventKind kind : kinds) kinds_ |= Bit(kind);
  const bool idle_by_name = (kinds_ & Bit(EventKind::kIdle)) != 0;
  if (!causes.empty()) kinds_ |= Bit(EventKind::kIdle);
  for (uint32_t id = 0; id < timeline.trace().text_count(); ++id) {
    names_[nullptr].push_back(name_matches(timeline.trace().text(id).view) ? 1 : 0);
  }
  for (const auto& track : timeline.tracks()) {
    if (track->rows.empty()) continue;
    if (IsDerived(*track) && (kinds_ & Bit(SomeKindOf(*track))) == 0) continue;
    for (const Track::Gap& gap : track->gaps) {
      const bool matches =
          std::ranges::count(causes, gap.cause) > 0 || (idle_by_name && name_matches(gap.cause));
      names_[track.get()].push_back(matches ? 1 : 0);
    }
    const std::vector<uint8_t>& names = names_[track->gaps.empty() ? nullptr : track.get()];
    for (size_t number = 0; number < track->rows.size(); ++number) {
      Lane::Reader lane(track->rows[number]);
      Row row{track.get(), number, &names};
      size_t count = 0;
      for (size_t first = 0; first <= lane.size(); first += kGroupEvents) {
        row.before_group.push_back(count);
        lane.ForEach({first, std::min(first + kGroupEvents, lane.size())},
                     [&](const Event& event) { count += IsMatch(row, event.label) ? 1 : 0; });
      }
      if (count > 0) rows_.push_back(std::move(row));
      size_ += count;
    }
  }
}

std::vector<Lane::Reader> Matches::Readers() const {
  std::vector<Lane::Reader> lanes;
  lanes.reserve(rows_.size());
  for (const Row& row : rows_) lanes.emplace_back(row.track->rows[row.row]);
  return lanes;
}

size_t Matches::CountBefore(const Row& row, Lane::Reader& lane, int64_t time_ns) const {
  const size_t last = lane.CountBefore(time_ns), group = last / kGroupEvents;
  size_t count = row.before_group[group];
  lane.ForEach({group * kGroupEvents, last},
               [&](const Event& event) { count += IsMatch(row, event.label) ? 1 : 0; });
  return count;
}

size_t Matches::CountBefore(std::span<Lane::Reader> lanes, int64_t time_ns) const {
  size_t count = 0;
  for (size_t i = 0; i < rows_.size(); ++i) count += CountBefore(rows_[i], lanes[i], time_ns);
  return count;
}

size_t Matches::CountBefore(int64_t time_ns) const {
  std::vector<Lane::Reader> lanes = Readers();
  return CountBefore(lanes, time_ns);
}

Located Matches::operator[](size_t index) const {
  std::vector<Lane::Reader> lanes = Readers();
  int64_t start_ns = 0;  // The latest time before which there are no more than `index`.
  for (int64_t high = duration_ns_; start_ns < high;) {
    const int64_t middle = high - (high - start_ns) / 2;
    if (CountBefore(lanes, middle) <= index) {
      start_ns = middle;
    } else {
      high = middle - 1;
    }
  }
  size_t ties = index - CountBefore(lanes, start_ns);
  for (const Row& row : rows_) {
    Lane::Reader& lane = lanes[&row - rows_.data()];
    for (size_t i = lane.CountBefore(start_ns); i < lane.size() && lane[i].start_ns == start_ns;
         ++i) {
      if (IsMatch(row, lane[i].label) && ties-- == 0) return At(*row.track, row.row, lane, i);
    }
  }
  throw std::out_of_range("there is no such match");
}

std::vector<Located> LocateAll(const Timeline& timeline, const EventQuery& query) {
  std::vector<Located> best;
  const auto distance = [&](const Event& event) {
    if (query.end_ns == kNull) return WideSum{0};
    return std::max(WideSum{event.end_ns} - query.end_ns, WideSum{query.end_ns} - event.end_ns);
  };
  for (const auto& track : timeline.tracks()) {
    if (track->rows.empty()) continue;
    if (query.track != nullptr ? query.track != track.get() : !query.kind && IsDerived(*track)) {
      continue;
    }
    for (size_t row = 0; row < track->rows.size(); ++row) {
      Lane::Reader lane(track->rows[row]);
      for (size_t i = lane.CountBefore(query.start_ns); i < lane.size(); ++i) {
        const Event event = lane[i];
        if (event.start_ns != query.start_ns) break;
        if (query.kind && KindOf(event.label) != query.kind) continue;
        if (query.name_matches && !query.name_matches(timeline.EventName(*track, event.label))) {
          continue;
        }
        if (!best.empty() && distance(event) < distance(best[0].event)) best.clear();
        if (best.empty() || distance(event) == distance(best[0].event)) {
          best.push_back(At(*track, row, lane, i));
        }
      }
    }
  }
  return best;
}

std::optional<Located> Locate(const Timeline& timeline, const EventQuery& query) {
  const std::vector<Located> all = LocateAll(timeline, query);
  return all.empty() ? std::nullopt : std::optional(all[0]);
}

std::optional<Located> Nearest(const Track& track, size_t row, int64_t time_ns, size_t nth) {
  if (row >= track.rows.size()) return std::nullopt;
  Lane::Reader lane(track.rows[row]);
  const size_t next = lane.CountBefore(time_ns);
  const bool earlier = next == lane.size() || (next > 0 && time_ns - lane[next - 1].end_ns <
                                                               lane[next].start_ns - time_ns);
  const int64_t start_ns = lane[earlier ? next - 1 : next].start_ns;
  const size_t first = lane.CountBefore(start_ns), ties = lane.CountBefore(start_ns + 1) - first;
  return At(track, row, lane, first + std::min(nth, ties - 1));
}

Located Stepped(const Located& from, int64_t steps) {
  Lane::Reader lane(from.track->rows[from.row]);
  const auto place = static_cast<int64_t>(lane.CountBefore(from.event.start_ns) + from.nth);
  const auto last = static_cast<int64_t>(lane.size()) - 1;
  return At(*from.track, from.row, lane, place + std::clamp(steps, -place, last - place));
}

std::optional<Located> Longest(const Timeline& timeline, const Track& track,
                               std::optional<size_t> row, TimeSpan span,
                               const std::function<bool(std::string_view)>& name_matches) {
  std::optional<Located> best;
  for (size_t number = 0; number < track.rows.size(); ++number) {
    if (row && number != *row) continue;
    Lane::Reader lane(track.rows[number]);
    const Places places = lane.Within(span.start_ns, span.end_ns);
    for (size_t place = places.first; place < places.last; ++place) {
      const Event event = lane[place];
      if (best && event.duration_ns() <= best->event.duration_ns()) continue;
      if (name_matches && !name_matches(timeline.EventName(track, event.label))) continue;
      best = At(track, number, lane, place);
    }
  }
  return best;
}

}  // namespace wg::analysis::timeline
