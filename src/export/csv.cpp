#include "analysis/table/units.h"
#include "base/inert.h"
#include "export/render.h"

namespace wg::exports {
namespace {

using analysis::Row;
using analysis::Value;

void AppendLine(Row row, std::string& out) {
  for (const Value& value : row) {
    if (&value != row.data()) out += ',';
    if (const auto* text = value.As<std::string_view>()) {
      AppendCsvField(*text, out);
    } else {
      out += FormatValue(value, analysis::Unit::kPlain);
    }
  }
  // Readers skip an empty line.
  if (row.size() == 1 && row[0].null()) out += "\"\"";
  out += "\r\n";
}

}  // namespace

void WriteCsv(const analysis::Table& table, const Sink& sink) {
  std::vector<Value> header;
  for (const analysis::Column& column : table.columns()) header.emplace_back(column.name);
  std::string out;
  AppendLine(header, out);
  table.ForEachRow([&](Row row) {
    AppendLine(row, out);
    DrainIfFull(out, sink);
    return true;
  });
  sink(out);
}

void WriteCsv(const analysis::Report& report, const Sink& sink) {
  const auto produce = [&](const analysis::RowVisitor& visit) {
    for (const analysis::Section& section : report.sections) {
      if (section.key.empty()) continue;
      const analysis::Table& table = section.table;
      size_t number = 0;
      table.ForEachRow([&](Row row) {
        for (size_t i = 0; i < row.size(); ++i) {
          analysis::Give({section.key, number, table.columns()[i].name, row[i]}, visit);
        }
        ++number;
        return true;
      });
    }
  };
  WriteCsv(analysis::Table({{"section"}, {"row"}, {"column"}, {"value"}}, produce), sink);
}

}  // namespace wg::exports
