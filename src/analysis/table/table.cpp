#include "analysis/table/table.h"

#include <stdexcept>

#include "store/text_pool.h"

namespace wg::analysis {

Table::Table(std::vector<Column> columns) : Table(std::move(columns), nullptr) {}
Table::Table(std::vector<Column> columns, std::function<void(const RowVisitor&)> produce)
    : columns_(std::move(columns)),
      produce_(std::move(produce)),
      texts_(std::make_unique<store::TextPool>()) {}
Table::Table(Table&&) noexcept = default;
Table& Table::operator=(Table&&) noexcept = default;
Table::~Table() = default;

void Table::Add(Row row) {
  if (produce_ || row.size() != columns_.size()) {
    throw std::logic_error("a row does not fit its table");
  }
  for (const Value& value : row) {
    const auto* text = value.As<std::string_view>();
    cells_.push_back(text != nullptr ? Value(texts_->Intern(*text, 0).text) : value);
  }
}

void Table::ForEachRow(const RowVisitor& visit) const {
  if (produce_) return produce_(visit);
  for (size_t i = 0; i < size(); ++i) {
    if (!visit(row(i))) return;
  }
}

}  // namespace wg::analysis
