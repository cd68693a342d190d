#include <cmath>

#include "analysis/table/units.h"
#include "base/inert.h"
#include "export/render.h"

namespace wg::exports {
namespace {

using analysis::Row;
using analysis::Table;

std::string Key(std::string_view name) {
  std::string key;
  AppendJsonString(name, key);
  return key + ": ";
}

std::vector<std::string> Keys(const Table& table) {
  std::vector<std::string> keys;
  for (const analysis::Column& column : table.columns()) keys.push_back(Key(column.name));
  return keys;
}

void AppendValue(const analysis::Value& value, std::string& out) {
  if (const auto* text = value.As<std::string_view>()) return AppendJsonString(*text, out);
  const auto* real = value.As<double>();
  const bool absent = value.null() || (real != nullptr && !std::isfinite(*real));
  out += absent ? "null" : FormatValue(value, analysis::Unit::kPlain);
}

void AppendObject(const std::vector<std::string>& keys, Row row, std::string& out) {
  out += '{';
  for (size_t i = 0; i < row.size(); ++i) {
    if (i > 0) out += ", ";
    out += keys[i];
    AppendValue(row[i], out);
  }
  out += '}';
}

// A row a line, for grep and diff.
void AppendArray(const Table& table, std::string_view indent, std::string& out, const Sink& sink) {
  const std::vector<std::string> keys = Keys(table);
  bool any = false;
  out += '[';
  table.ForEachRow([&](Row row) {
    out.append(any ? ",\n  " : "\n  ").append(indent);
    any = true;
    AppendObject(keys, row, out);
    DrainIfFull(out, sink);
    return true;
  });
  if (any) out.append("\n").append(indent);
  out += ']';
}

}  // namespace

void WriteJson(const Table& table, const Sink& sink) {
  std::string out;
  AppendArray(table, "", out, sink);
  sink(out + "\n");
}

void WriteJson(const analysis::Report& report, const Sink& sink) {
  std::string out = "{";
  const char* separator = "\n  ";
  for (const analysis::Section& section : report.sections) {
    if (section.key.empty()) continue;
    out.append(separator).append(Key(section.key));
    separator = ",\n  ";
    if (section.shape == analysis::Section::Shape::kRecord) {
      AppendObject(Keys(section.table), section.table.row(0), out);
    } else {
      AppendArray(section.table, "  ", out, sink);
    }
  }
  sink(out + "\n}\n");
}

}  // namespace wg::exports
