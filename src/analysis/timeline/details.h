// All that is known of one event. The index holds only times and names, so the rest is read from
// the few chunks around it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/table/table.h"
#include "analysis/timeline/timeline.h"

namespace wg::analysis::timeline {

// Its texts live as long as the timeline.
struct Details {
  static constexpr size_t kMostRelated = 100;

  struct Field {
    std::string_view name;
    Value value;
    Unit unit;
    std::string_view meaning;
  };

  std::string_view table;  // Empty for an event that is derived from others.
  std::vector<Field> fields;
  std::string_view relation;     // Of the related events to this one.
  std::vector<Located> related;  // One page of them, in order of their starts.
  int64_t related_total = 0;
  TimeSpan related_span;        // From the first start to the last end of all of them.
  std::vector<Located> ranges;  // Outermost first.
  std::optional<Table> counters, stack;
};

Details DetailsOf(const Timeline& timeline, const Located& located, size_t related_offset = 0);

// The one of them with that correlation id, or else the first.
std::optional<Located> WithCorrelation(const Timeline& timeline, std::span<const Located> events,
                                       int64_t correlation);

// The sampled counters of one piece of work, if samples cover it.
std::optional<Table> CountersOf(const Timeline& timeline, const Located& work);

}  // namespace wg::analysis::timeline
