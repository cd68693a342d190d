#include "analysis/table/table.h"

#include <algorithm>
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

std::optional<size_t> Table::PlaceOf(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column, &Column::name);
  if (found == columns_.end()) return std::nullopt;
  return found - columns_.begin();
}

Table Table::Indexed(std::vector<Column> columns, size_t size, RowMaker make_row) {
  constexpr size_t kMostHeld = 4096;
  Table table(std::move(columns));
  if (size > kMostHeld) {
    table.size_ = size;
    table.make_row_ = std::move(make_row);
    return table;
  }
  const RowVisitor hold = [&](Row row) {
    table.Add(row);
    return true;
  };
  for (size_t i = 0; i < size; ++i) make_row(i, hold);
  return table;
}

void Table::Add(Row row) {
  if (produce_ || make_row_ || row.size() != columns_.size()) {
    throw std::logic_error("a row does not fit its table");
  }
  for (const Value& value : row) {
    const auto* text = value.As<std::string_view>();
    cells_.push_back(text != nullptr ? Value(texts_->Intern(*text, 0).text) : value);
  }
  ++size_;
}

void Table::ForEachRow(const RowVisitor& visit) const {
  if (produce_) return produce_(visit);
  for (size_t i = 0; i < size(); ++i) {
    if (!VisitRow(i, visit)) return;
  }
}

bool Table::VisitRow(size_t index, const RowVisitor& visit) const {
  return make_row_ ? make_row_(index, visit) : visit(row(index));
}

Row Table::row(size_t index) const {
  if (make_row_) throw std::logic_error("the table does not hold its rows");
  return Row(cells_).subspan(index * columns_.size(), columns_.size());
}

void Table::HideDetails() {
  for (Column& column : columns_) {
    if (column.priority == Priority::kDetail) column.priority = Priority::kDataOnly;
  }
}

}  // namespace wg::analysis
