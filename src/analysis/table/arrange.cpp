#include "analysis/table/arrange.h"

#include <algorithm>
#include <numeric>

#include "analysis/table/units.h"
#include "base/error.h"

namespace wg::analysis {
namespace {

struct Order {
  size_t column;
  bool falling;

  bool operator()(Row left, Row right) const {
    const Value &a = left[column], &b = right[column];
    if (a.null() || b.null()) return !a.null();
    return falling ? b.variant() < a.variant() : a.variant() < b.variant();
  }
};

Order ParseOrder(const Table& table, std::string_view sort) {
  const size_t colon = std::min(sort.find(':'), sort.size());
  const std::string name(sort.substr(0, colon));
  const std::string_view direction = sort.substr(colon);
  if (!direction.empty() && direction != ":asc" && direction != ":desc") {
    throw UsageError("cannot sort by '{}': only :asc or :desc may follow the column.", sort);
  }
  std::string known;
  for (size_t i = 0; i < table.columns().size(); ++i) {
    const Column& column = table.columns()[i];
    if (column.name == name || Heading(column) == name) {
      const bool is_quantity = column.unit != Unit::kPlain && column.unit != Unit::kName &&
                               column.unit != Unit::kProse && column.unit != Unit::kTime;
      return {i, direction.empty() ? is_quantity : direction == ":desc"};
    }
    known += (i == 0 ? "" : ", ") + column.name;
  }
  throw UsageError("cannot sort by '{}': there is no such column.\n  There are {}.", name, known);
}

Table First(const Table& table, const Order& order, size_t count) {
  std::vector<size_t> places(table.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, order, [&](size_t place) { return table.row(place); });
  places.resize(std::min(places.size(), count));
  Table first(table.columns());
  for (const size_t place : places) first.Add(table.row(place));
  return first;
}

Table Sorted(const Table& table, const Order& order, size_t limit) {
  constexpr size_t kSlackRows = 4096;
  const size_t most = std::max<size_t>(kMaxSortedRows, table.size());
  Table best(table.columns());
  bool is_full = false;  // Then its first `limit` rows are in order.
  table.ForEachRow([&](Row row) {
    if (limit == 0) return false;
    if (is_full && !order(row, best.row(limit - 1))) return true;
    best.Add(row);
    if (best.size() > most && limit > most) {
      throw Error(
          "cannot sort more than {} rows.\n  Add --limit or a filter, or use `warpglass sql`.",
          FormatCount(kMaxSortedRows));
    }
    if (best.size() > limit + limit / 4 + kSlackRows) {
      best = First(best, order, limit);
      is_full = true;
    }
    return true;
  });
  return First(best, order, limit);
}

Table Limited(Table table, int64_t limit) {
  const auto source = std::make_shared<Table>(std::move(table));
  return {source->columns(), [source, limit](const RowVisitor& visit) {
            int64_t left = limit;
            if (left > 0) source->ForEachRow([&](Row row) { return visit(row) && --left > 0; });
          }};
}

}  // namespace

Table Arrange(Table table, const Arrangement& arrangement) {
  const int64_t origin_ns = table.origin_ns;
  std::vector<std::string> notes = std::move(table.notes);
  if (!arrangement.sort.empty()) {
    table = Sorted(table, ParseOrder(table, arrangement.sort), arrangement.limit);
  } else if (arrangement.limit != kNever) {
    table = Limited(std::move(table), arrangement.limit);
  }
  table.origin_ns = origin_ns;
  table.notes = std::move(notes);
  return table;
}

Report Limit(Report report, int64_t limit) {
  for (Section& section : report.sections) {
    if (limit == kNever || section.text_rows == Section::kAllRows) continue;
    Table first(section.table.columns());
    first.origin_ns = section.table.origin_ns;
    for (size_t i = 0; i < std::min<size_t>(limit, section.table.size()); ++i) {
      first.Add(section.table.row(i));
    }
    section.table = std::move(first);
    section.text_rows = Section::kAllRows;
  }
  return report;
}

}  // namespace wg::analysis
