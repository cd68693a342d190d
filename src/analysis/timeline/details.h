// All that is known of one event. The index holds only times and names, so the rest is read from
// the few chunks around it.
#pragma once

#include <optional>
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
  std::string_view relation;  // Of the related events to this one.
  std::vector<Located> related;
  int64_t related_total = 0;
  std::vector<Located> ranges;  // Outermost first.
  std::optional<Table> counters, stack;
};

Details DetailsOf(const Timeline& timeline, const Located& located);

// The sampled counters of one piece of work, if samples cover it.
std::optional<Table> CountersOf(const Timeline& timeline, const Located& work);

}  // namespace wg::analysis::timeline
