#include "analysis/table/arrange.h"

#include <algorithm>
#include <memory_resource>
#include <numeric>

#include "analysis/table/units.h"
#include "base/error.h"

namespace wg::analysis {
namespace {

struct Order {
  size_t column;
  bool falling;

  bool operator()(const Value& a, const Value& b) const {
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

// The places of the first `count` rows in that order. The table's size must be known.
std::vector<uint32_t> FirstPlaces(const Table& table, const Order& order, size_t count) {
  std::pmr::monotonic_buffer_resource texts;
  std::vector<Value> keys;
  keys.reserve(table.size());
  table.ForEachRow([&](Row row) {
    Value& key = keys.emplace_back(row[order.column]);
    if (const auto* text = key.As<std::string_view>()) {
      auto* copy = static_cast<char*>(texts.allocate(text->size() + 1, 1));
      key = std::string_view(copy, text->copy(copy, text->size()));
    }
    return true;
  });
  std::vector<uint32_t> places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, order, [&](size_t place) -> auto& { return keys[place]; });
  places.resize(std::min(places.size(), count));
  return places;
}

// Holds the first `limit` rows in that order, and perhaps some others, all unsorted.
Table Candidates(const Table& table, const Order& order, size_t limit) {
  constexpr size_t kSlackRows = 4096;
  Table best(table.columns());
  bool is_full = false;  // Then its first `limit` rows are in order.
  table.ForEachRow([&](Row row) {
    if (limit == 0) return false;
    if (is_full && !order(row[order.column], best.row(limit - 1)[order.column])) return true;
    best.Add(row);
    if (best.size() > kMaxSortedRows && limit > kMaxSortedRows) {
      throw Error(
          "cannot sort more than {} rows.\n  Add --limit or a filter, or use `warpglass sql`.",
          FormatCount(kMaxSortedRows));
    }
    if (best.size() > limit + limit / 4 + kSlackRows) {
      Table first(table.columns());
      for (const size_t place : FirstPlaces(best, order, limit)) first.Add(best.row(place));
      best = std::move(first);
      is_full = true;
    }
    return true;
  });
  return best;
}

Table Sorted(Table table, const Order& order, size_t limit) {
  if (table.size() == 0 || limit < table.size() / 16) table = Candidates(table, order, limit);
  const auto source = std::make_shared<const Table>(std::move(table));
  return Table::OfItems(
      source->columns(), FirstPlaces(*source, order, limit),
      [source](size_t place, const RowVisitor& visit) { return source->VisitRow(place, visit); });
}

Table Limited(Table table, int64_t limit) {
  const auto source = std::make_shared<Table>(std::move(table));
  if (source->size() > 0) {
    return Table::Indexed(source->columns(), std::min<size_t>(source->size(), limit),
                          std::bind_front(&Table::VisitRow, source));
  }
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
    const Order order = ParseOrder(table, arrangement.sort);
    table = Sorted(std::move(table), order, arrangement.limit);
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
    section.table = Arrange(std::move(section.table), {.limit = limit});
    section.text_rows = Section::kAllRows;
  }
  return report;
}

}  // namespace wg::analysis
