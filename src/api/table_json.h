// Tables and reports in the form that docs/api.md gives them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "analysis/table/report.h"
#include "base/json.h"
#include "session/request.h"

namespace wg::api {

// Writes a cell of text in some other form than a string.
using TextWriter = std::function<void(JsonWriter&, std::string_view)>;

std::string_view NameOf(analysis::Unit unit);

// A time counts from `origin_ns`.
void WriteCell(JsonWriter& json, const analysis::Value& value, analysis::Unit unit,
               int64_t origin_ns);
// All of a table that knows its size.
void WriteTable(JsonWriter& json, const analysis::Table& table);
// The answer to a request for the rows from `offset` on, and for their count.
void WritePage(JsonWriter& json, const session::Answer& answer, int64_t offset,
               const TextWriter& write_text = nullptr);
// Each table has at most `limit` rows.
void WriteReport(JsonWriter& json, const analysis::Report& report, int64_t origin_ns,
                 int64_t limit = model::kNever);

}  // namespace wg::api
