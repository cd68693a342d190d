#include "api/table_json.h"

#include <array>

#include "base/error.h"

namespace wg::api {
namespace {

using analysis::Table;
using analysis::Unit;

constexpr int64_t kLargestExact = int64_t{1} << 53;
// A table that makes its rows is read this far past the page, to count them.
constexpr int64_t kMostCounted = 200'000;
constexpr size_t kMostBytes = 256 << 20;

constexpr std::array kUnits{"plain",           "name",        "prose", "count", "real",
                            "duration",        "time",        "bytes", "rate",  "share",
                            "duration_change", "share_change"};
static_assert(kUnits.size() == static_cast<size_t>(Unit::kShareChange) + 1);
constexpr std::array kPriorities{"data_only", "detail",      "unless_empty",
                                 "normal",    "unless_zero", "essential"};
constexpr std::array kShapes{"table", "list", "data", "record"};

// A terminal shows some times as plain numbers; their names give them away.
Unit UnitOf(const analysis::Column& column, int64_t origin_ns) {
  const std::string& name = column.name;
  const bool is_time = name.ends_with("start_ns") || name == "end_ns";
  return column.unit == Unit::kPlain && is_time && origin_ns != 0 ? Unit::kTime : column.unit;
}

void WriteTableAt(JsonWriter& json, const Table& table, const Page& page, int64_t origin_ns) {
  std::vector<Unit> units;
  json.BeginObject().Key("columns").BeginArray();
  for (const analysis::Column& column : table.columns()) {
    units.push_back(UnitOf(column, origin_ns));
    json.BeginObject().Member("name", column.name).Member("unit", NameOf(units.back()));
    json.Member("priority", kPriorities.at(static_cast<size_t>(column.priority))).End();
  }
  json.End().Key("rows").BeginArray();
  int64_t seen = 0;
  int64_t total = table.size() > 0 && page.total == analysis::kNull
                      ? static_cast<int64_t>(table.size())
                      : page.total;
  bool stopped = false;
  table.ForEachRow([&](analysis::Row row) {
    const int64_t place = seen++ - page.offset;
    if (place >= page.limit) {
      stopped = total != analysis::kNull || place - page.limit >= kMostCounted;
    } else if (place >= 0) {
      json.BeginArray();
      for (size_t i = 0; i < row.size(); ++i) WriteCell(json, row[i], units[i], origin_ns);
      json.End();
      if (json.size() > kMostBytes) throw Error("the answer is over 256 MiB.\n  Lower the limit.");
    }
    return !stopped;
  });
  if (!stopped && total == analysis::kNull) total = seen;
  json.End().Member("offset", page.offset).Member("total", total);
  json.Array("notes", table.notes).End();
}

}  // namespace

std::string_view NameOf(Unit unit) { return kUnits.at(static_cast<size_t>(unit)); }

void WriteCell(JsonWriter& json, const analysis::Value& value, Unit unit, int64_t origin_ns) {
  if (const auto* integer = value.As<int64_t>()) {
    const int64_t shown =
        unit == Unit::kTime ? model::Clamped(model::WideSum{*integer} - origin_ns) : *integer;
    const bool exact = shown >= -kLargestExact && shown <= kLargestExact;
    exact ? json.Value(shown) : json.Value(std::to_string(shown));
  } else if (const auto* real = value.As<double>()) {
    json.Value(*real);
  } else if (const auto* text = value.As<std::string_view>()) {
    json.Value(*text);
  } else if (const auto* flag = value.As<bool>()) {
    json.Value(*flag);
  } else {
    json.Null();
  }
}

void WriteTable(JsonWriter& json, const Table& table, const Page& page) {
  WriteTableAt(json, table, page, table.origin_ns);
}

void WriteReport(JsonWriter& json, const analysis::Report& report, int64_t origin_ns,
                 int64_t limit) {
  json.BeginObject().Key("sections").BeginArray();
  for (const analysis::Section& section : report.sections) {
    json.BeginObject().Member("key", section.key).Member("title", section.title);
    json.Member("shape", kShapes.at(static_cast<size_t>(section.shape))).Key("table");
    WriteTableAt(json, section.table, {.limit = limit}, origin_ns);
    json.End();
  }
  json.End().Array("notes", report.notes).End();
}

}  // namespace wg::api
