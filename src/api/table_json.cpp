#include "api/table_json.h"

#include <array>

#include "base/error.h"

namespace wg::api {
namespace {

using analysis::Table;
using analysis::Unit;

constexpr int64_t kLargestExact = int64_t{1} << 53;
constexpr size_t kMostBytes = 256 << 20;

constexpr std::array kUnits{"plain",           "name",         "prose", "count", "real",
                            "duration",        "time",         "bytes", "rate",  "share",
                            "duration_change", "share_change", "flops"};
static_assert(kUnits.size() == static_cast<size_t>(Unit::kFlops) + 1);
constexpr std::array kPriorities{"data_only", "detail",      "unless_empty",
                                 "normal",    "unless_zero", "essential"};
constexpr std::array kShapes{"table", "list", "data", "record"};

// A terminal shows some times as plain numbers; their names give them away.
Unit UnitOf(const analysis::Column& column, int64_t origin_ns) {
  const std::string& name = column.name;
  const bool is_time = name.ends_with("start_ns") || name == "end_ns";
  return column.unit == Unit::kPlain && is_time && origin_ns != 0 ? Unit::kTime : column.unit;
}

// Which of some table's rows are written.
struct Page {
  int64_t offset;
  int64_t limit;
  int64_t total;
};

void WriteTableAt(JsonWriter& json, const Table& table, const Page& page, int64_t origin_ns,
                  const TextWriter& write_text = nullptr) {
  std::vector<Unit> units;
  json.BeginObject().Key("columns").BeginArray();
  for (const analysis::Column& column : table.columns()) {
    units.push_back(UnitOf(column, origin_ns));
    json.BeginObject().Member("name", column.name).Member("unit", NameOf(units.back()));
    json.Member("priority", kPriorities.at(static_cast<size_t>(column.priority))).End();
  }
  json.End().Key("rows").BeginArray();
  int64_t left = page.limit;
  table.ForEachRow([&](analysis::Row row) {
    if (left-- == 0) return false;
    json.BeginArray();
    for (size_t i = 0; i < row.size(); ++i) {
      const auto* text = write_text ? row[i].As<std::string_view>() : nullptr;
      text != nullptr ? write_text(json, *text) : WriteCell(json, row[i], units[i], origin_ns);
    }
    json.End();
    if (json.size() > kMostBytes) throw Error("the answer is over 256 MiB.\n  Lower the limit.");
    return true;
  });
  json.End().Member("offset", page.offset).Member("total", page.total);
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

void WriteTable(JsonWriter& json, const Table& table) {
  WriteTableAt(json, table, {0, model::kNever, std::ssize(table)}, table.origin_ns);
}

void WritePage(JsonWriter& json, const session::Answer& answer, int64_t offset,
               const TextWriter& write_text) {
  const auto& table = std::get<Table>(answer.content);
  WriteTableAt(json, table, {offset, model::kNever, answer.total_rows}, table.origin_ns,
               write_text);
}

void WriteReport(JsonWriter& json, const analysis::Report& report, int64_t origin_ns,
                 int64_t limit) {
  json.BeginObject().Key("sections").BeginArray();
  for (const analysis::Section& section : report.sections) {
    json.BeginObject().Member("key", section.key).Member("title", section.title);
    json.Member("shape", kShapes.at(static_cast<size_t>(section.shape))).Key("table");
    WriteTableAt(json, section.table, {0, limit, std::ssize(section.table)}, origin_ns);
    json.End();
  }
  json.End().Array("notes", report.notes).End();
}

}  // namespace wg::api
