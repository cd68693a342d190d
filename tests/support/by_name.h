#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "store/scan.h"

namespace wg::test {

using NameCounts = std::map<std::string, int>;

// How many rows of a table have each name.
template <class Row>
NameCounts CountByName(const store::Trace& trace) {
  NameCounts counts;
  store::Scan<Row>(trace, store::Columns(&Row::name),
                   [&](const Row& row) { ++counts[std::string(row.name.view)]; });
  return counts;
}

// The first row of that name. Throws if there is none.
template <class Row>
Row FirstNamed(const store::Trace& trace, std::string_view name) {
  for (const Row& row : store::ReadAll<Row>(trace)) {
    if (row.name.view == name) return row;
  }
  throw Error("no row of {} is named {}", store::SchemaOf(Row::kTable).name, name);
}

}  // namespace wg::test
