// Tables and reports in the form that docs/api.md gives them.
#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/table/report.h"
#include "base/json.h"
#include "model/numbers.h"

namespace wg::api {

struct Page {
  int64_t offset = 0;
  int64_t limit = model::kNever;
  // Known from elsewhere. Otherwise the rows are counted, if that is quick.
  int64_t total = analysis::kNull;
};

std::string_view NameOf(analysis::Unit unit);

// A time counts from `origin_ns`.
void WriteCell(JsonWriter& json, const analysis::Value& value, analysis::Unit unit,
               int64_t origin_ns);
void WriteTable(JsonWriter& json, const analysis::Table& table, const Page& page = {});
// Each table has at most `limit` rows.
void WriteReport(JsonWriter& json, const analysis::Report& report, int64_t origin_ns,
                 int64_t limit = model::kNever);

}  // namespace wg::api
