#include "import/database.h"

#include <algorithm>

namespace wg::import {
namespace {

// Rows can share the pages of one long value, so that little reading gives much text.
constexpr uint64_t kMostTextPerFileByte = 8;

std::string Quoted(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

// Rows ask for their columns in much the same order, so the search starts where the last one ended.
int Record::PlaceOf(const char* column) {
  for (size_t tried = 0;; ++tried, ++next_place_) {
    if (tried == places_.size()) {
      const auto found = std::ranges::find(columns_, column);
      next_place_ = places_.size();
      places_.emplace_back(column, found == columns_.end() ? -1 : found - columns_.begin());
    }
    if (next_place_ == places_.size()) next_place_ = 0;
    if (places_[next_place_].first == column) return places_[next_place_++].second;
  }
}

std::string_view Record::Text(const char* column) {
  const std::string_view text = row_.Text(PlaceOf(column));
  text_bytes_ += text.size();
  return text;
}

Database::Database(Input& input, os::File file)
    : input_(input), file_bytes_(file.Size()), connection_(std::move(file)) {
  connection_.Run("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0", {},
                  [&](sqlite::Cursor row) { tables_.emplace(row.Text(0)); });
}

bool Database::Has(const std::string& table, std::string_view column) {
  return std::ranges::count(ColumnsOf(table), column) > 0;
}

void Database::Scan(const std::string& table, const std::function<void(Record&)>& visit,
                    const std::vector<Reference>& references) {
  Record record;
  record.columns_ = ColumnsOf(table);
  if (record.columns_.empty()) return;
  scanned_.insert(table);
  std::string list, joins;
  for (const std::string& column : record.columns_)
    list += (list.empty() ? "own." : ",own.") + Quoted(column);
  for (const auto& [name, from, other] : references) {
    if (!Has(other) || !Has(table, from)) continue;
    scanned_.insert(other);
    joins += fmt::format(" LEFT JOIN {0} AS {1} ON {1}.rowid = own.{2}", Quoted(other),
                         Quoted(name), Quoted(from));
    for (const std::string& column : ColumnsOf(other)) {
      list += fmt::format(",{}.{}", Quoted(name), Quoted(column));
      record.columns_.push_back(fmt::format("{}.{}", name, column));
    }
  }
  const std::string sql =
      fmt::format("SELECT {} FROM {} AS own NOT INDEXED{}", list, Quoted(table), joins);
  uint64_t rows = 0;
  connection_.Run(sql, {}, [&](sqlite::Cursor row) {
    record.row_ = row;
    visit(record);
    if (record.text_bytes_ > kMostTextPerFileByte * file_bytes_) {
      throw sqlite::Failure("{}", sqlite::kTooMuchWork);
    }
    if (rows++ % 4096 != 0) return;
    input_.ReportProgress(static_cast<double>(connection_.bytes_read()) /
                          static_cast<double>(file_bytes_));
  });
}

std::map<std::string, int64_t> Database::CountUnscanned(bool (*wanted)(std::string_view)) {
  std::map<std::string, int64_t> counts;
  for (const std::string& table : tables_) {
    if (scanned_.contains(table) || !wanted(table)) continue;
    // count(*) would be one step, however long it took.
    connection_.Run(fmt::format("SELECT total(1) FROM {} NOT INDEXED", Quoted(table)), {},
                    [&](sqlite::Cursor row) { counts[table] = row.Int(0); });
  }
  return counts;
}

// This pragma leaves out generated columns.
std::vector<std::string> Database::ColumnsOf(const std::string& table) {
  std::vector<std::string> columns;
  if (!Has(table)) return columns;
  connection_.Run(fmt::format("PRAGMA table_info({})", Quoted(table)), {},
                  [&](sqlite::Cursor row) { columns.emplace_back(row.Text(1)); });
  return columns;
}

}  // namespace wg::import
