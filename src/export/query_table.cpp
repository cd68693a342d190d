#include "export/query_table.h"

#include <algorithm>

namespace wg::exports {

analysis::Table AsTable(sql::Rows& rows) {
  std::vector<analysis::Column> columns;
  for (const std::string& name : rows.ColumnNames()) {
    analysis::Unit unit = analysis::Unit::kPlain;
    if (name == "name") unit = analysis::Unit::kName;
    if (name == "explain_value") unit = analysis::Unit::kProse;  // A drawing, of many lines.
    columns.push_back({name, unit});
  }
  return {std::move(columns), [&rows](const analysis::RowVisitor& visit) {
            std::vector<analysis::Value> values;
            rows.Read([&](std::span<const sql::Cell> cells) {
              values.resize(cells.size());
              std::ranges::transform(cells, values.begin(), analysis::Value::Exactly);
              return visit(values);
            });
          }};
}

}  // namespace wg::exports
