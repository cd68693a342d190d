#include "base/json.h"

#include "export/render.h"

namespace wg::exports {
namespace {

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

// The kinds of value that a column has held. Its JSON cannot tell, since 1.0 is written as 1.
struct SeenKinds {
  void Add(const analysis::Value& value) {
    text |= value.As<std::string_view>() != nullptr;
    real |= value.As<double>() != nullptr;
    integer |= value.As<int64_t>() != nullptr;
    boolean |= value.As<bool>() != nullptr;
  }

  // Null if neither the values nor the unit say.
  analysis::Value TypeWith(analysis::Unit unit) const {
    using enum analysis::Unit;
    if (text || (boolean && (real || integer))) return "text";
    if (boolean) return "boolean";
    if (real || unit == kReal || unit == kRate || unit == kShare || unit == kShareChange ||
        unit == kFlops) {
      return "real";
    }
    if (!integer && (unit == kName || unit == kProse)) return "text";
    return integer || unit != kPlain ? "integer" : analysis::Value();
  }

  bool text = false, real = false, integer = false, boolean = false;
};

// The columns come last, since a table may be read only once.
void WriteRowsAndColumns(const analysis::Table& table, JsonWriter& json, const Sink& sink) {
  std::vector<SeenKinds> seen(table.columns().size());
  json.Key("rows").BeginArray();
  table.ForEachRow([&](analysis::Row row) {
    json.BeginArray();
    for (size_t i = 0; i < row.size(); ++i) {
      seen[i].Add(row[i]);
      WriteJsonValue(row[i], json);
    }
    json.End();
    if (json.size() >= kDrainBytes) sink(json.Take());
    return true;
  });
  json.End().Key("columns").BeginArray();
  for (size_t i = 0; i < seen.size(); ++i) {
    const analysis::Column& column = table.columns()[i];
    json.BeginObject().Member("name", column.name);
    WriteJsonValue(seen[i].TypeWith(column.unit), json.Key("type"));
    json.End();
  }
  json.End();
}

}  // namespace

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

void WriteTypedJson(const analysis::Table& table, const Sink& sink) {
  JsonWriter json;
  WriteRowsAndColumns(table, json.BeginObject(), sink);
  sink(json.Array("notes", table.notes).End().Take() + "\n");
}

void WriteTypedJson(const analysis::Report& report, size_t width, const Sink& sink) {
  JsonWriter json;
  json.BeginObject().Key("sections").BeginArray();
  for (const analysis::Section& section : report.sections) {
    if (section.key.empty()) continue;
    json.BeginObject().Member("key", section.key);
    json.Member("record", section.shape == analysis::Section::Shape::kRecord);
    WriteRowsAndColumns(section.table, json, sink);
    json.End();
  }
  std::string text;
  WriteText(report, width, [&](std::string_view piece) { text += piece; });
  sink(json.End().Member("text", text).Array("notes", report.notes).End().Take() + "\n");
}

}  // namespace wg::exports
