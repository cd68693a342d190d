#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/timeline/timeline.h"

namespace wg::analysis::timeline {

// The events with some names, numbered in order of their starts. Making it reads every label once;
// after that, any match is found at once. The timeline must outlive it.
class Matches {
 public:
  // With no `kinds`, all but the derived ones match. So do the gaps with one of the `causes`.
  Matches(const Timeline& timeline, const std::function<bool(std::string_view)>& name_matches,
          const std::vector<EventKind>& kinds, const std::vector<std::string>& causes = {});

  size_t size() const { return size_; }
  size_t CountBefore(int64_t time_ns) const;
  Located operator[](size_t index) const;

 private:
  struct Row {
    const Track* track;
    size_t row;
    const std::vector<uint8_t>* names;
    std::vector<size_t> before_group;  // The matches before each kGroupEvents of the row's events.
  };
  static constexpr size_t kGroupEvents = 1024;

  bool IsMatch(const Row& row, uint64_t label) const {
    return (kinds_ >> static_cast<int>(KindOf(label)) & (*row.names)[NameId(label)]) != 0;
  }
  size_t CountBefore(const Row& row, Lane::Reader& lane, int64_t time_ns) const;
  size_t CountBefore(std::span<Lane::Reader> lanes, int64_t time_ns) const;
  std::vector<Lane::Reader> Readers() const;

  int64_t duration_ns_;
  unsigned kinds_ = 0;  // A bit for each.
  // Whether each name matches: the trace's under null, and the gaps' under their tracks.
  std::map<const Track*, std::vector<uint8_t>> names_;
  std::vector<Row> rows_;  // Those with a match.
  size_t size_ = 0;
};

struct EventQuery {
  int64_t start_ns;
  int64_t end_ns = kNull;  // The nearest wins.
  const Track* track = nullptr;
  std::optional<EventKind> kind;
  std::function<bool(std::string_view)> name_matches;
};

// All that fit the query equally well, in the order of their tracks and rows. With no track and no
// kind, an event that is derived from others is not found.
std::vector<Located> LocateAll(const Timeline& timeline, const EventQuery& query);
// The first of those.
std::optional<Located> Locate(const Timeline& timeline, const EventQuery& query);
// `nth` chooses among the events that start at one time.
std::optional<Located> Nearest(const Track& track, size_t row, int64_t time_ns, size_t nth = 0);
// So many events further along its row, but not past either end.
Located Stepped(const Located& from, int64_t steps);
// The first of the longest events with such a name that touch the span, in one row or in any.
std::optional<Located> Longest(const Timeline& timeline, const Track& track,
                               std::optional<size_t> row, TimeSpan span,
                               const std::function<bool(std::string_view)>& name_matches);

}  // namespace wg::analysis::timeline
