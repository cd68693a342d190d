#include "export/parquet.h"

#include <fmt/core.h>

#include <filesystem>

#include "sql/database.h"
#include "sql/text.h"

namespace wg::exports {

std::string ParquetName(const store::TableSchema& table) {
  return fmt::format("{}.parquet", table.name);
}

void WriteParquet(const store::Trace& trace, const std::string& folder) {
  sql::Database database(trace);
  // Rows have no promised order, and keeping one would leave all the work to one thread.
  database.Query("SET preserve_insertion_order = false");
  for (const store::TableSchema& table : store::Tables()) {
    // DuckDB would take a relative path such as s3://x or ~/x for something else.
    const auto path = std::filesystem::absolute(folder) / ParquetName(table);
    // Each thread holds a row group, so they are half of DuckDB's usual size.
    database.Query(
        fmt::format(R"(COPY "{}" TO {} (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 61440))",
                    table.name, sql::Literal(path.string())));
  }
}

}  // namespace wg::exports
