#include "base/json.h"

#include "export/render.h"

namespace wg::exports {
namespace {

void WriteJsonValue(const analysis::Value& value, JsonWriter& json) {
  if (const auto* text = value.As<std::string_view>()) {
    json.Value(*text);
  } else if (const auto* integer = value.As<int64_t>()) {
    json.Raw(std::to_string(*integer));  // In the result of a query, the least integer is no null.
  } else if (const auto* real = value.As<double>()) {
    json.Value(*real);
  } else if (const auto* flag = value.As<bool>()) {
    json.Value(*flag);
  } else {
    json.Null();
  }
}

void WriteJsonObject(const analysis::Table& table, analysis::Row row, JsonWriter& json) {
  json.BeginObject();
  for (size_t i = 0; i < row.size(); ++i) WriteJsonValue(row[i], json.Key(table.columns()[i].name));
  json.End();
}

// A row a line, for grep and diff.
void WriteJsonArray(const analysis::Table& table, size_t indent, JsonWriter& json,
                    const Sink& sink) {
  json.BeginArray();
  table.ForEachRow([&](analysis::Row row) {
    WriteJsonObject(table, row, json.NewLine(indent + 2));
    json.NewLine(indent);  // For the closing bracket, unless another row follows.
    if (json.size() >= kDrainBytes) sink(json.Take());
    return true;
  });
  json.End();
}

}  // namespace

void WriteJson(const analysis::Table& table, const Sink& sink) {
  JsonWriter json(JsonWriter::Style::kSpaced);
  WriteJsonArray(table, 0, json, sink);
  sink(json.Take() + "\n");
}

void WriteJson(const analysis::Report& report, const Sink& sink) {
  JsonWriter json(JsonWriter::Style::kSpaced);
  json.BeginObject();
  for (const analysis::Section& section : report.sections) {
    if (section.key.empty()) continue;
    json.NewLine(2).Key(section.key);
    if (section.shape == analysis::Section::Shape::kRecord) {
      WriteJsonObject(section.table, section.table.row(0), json);
    } else {
      WriteJsonArray(section.table, 2, json, sink);
    }
  }
  sink(json.NewLine().End().Take() + "\n");
}

}  // namespace wg::exports
