// What every view returns and every renderer takes. A column knows its unit, so a view says nothing
// about looks: text shows "1.25 ms" where CSV and JSON keep the integer.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/model_names.h"
#include "store/cell.h"

namespace wg::store {
class TextPool;
}

namespace wg::analysis {

enum class Unit : uint8_t {
  kPlain,     // Any value as it is: an id, a word, a cell of an SQL result.
  kName,      // Text that is shortened to fit, such that different names stay different.
  kProse,     // Text that is wrapped to fit.
  kCount,     // A whole number of things.
  kReal,      // A measured number, of which a few digits are enough to read.
  kDuration,  // Nanoseconds.
  kTime,      // Nanoseconds on the trace's clock. Text counts from Table::origin_ns.
  kBytes,
  kRate,            // Bytes a second.
  kShare,           // 1 is the whole.
  kDurationChange,  // These two show their sign.
  kShareChange,
  kFlops,  // Operations, not a rate. They are real numbers, since a long run overflows an integer.
};

// Which columns text gives up to fit a terminal: the lowest priority first, from the right.
enum class Priority : uint8_t {
  kDataOnly,     // Never in text: other columns say the same to a person.
  kDetail,       // Also left out, with no note, where it is empty in every row.
  kUnlessEmpty,  // Likewise, but otherwise as kNormal.
  kNormal,
  kUnlessZero,  // A warning, such as a count of lost events: essential unless all are 0 or empty.
  kEssential,
};

struct Column {
  std::string name;
  Unit unit = Unit::kPlain;
  Priority priority = Priority::kNormal;
};

// One cell. It does not own its text. The store's nulls (kNull, NaN, an empty Text) become null.
class Value {
 public:
  using Variant = std::variant<std::monostate, bool, int64_t, double, std::string_view>;

  Value() = default;
  Value(bool flag) : variant_(flag) {}
  template <std::integral Integer>
  Value(Integer number) {
    if (static_cast<int64_t>(number) != store::kNull) variant_ = static_cast<int64_t>(number);
  }
  Value(double number) {
    if (number == number) variant_ = number;
  }
  Value(std::string_view text) : variant_(text) {}
  Value(const char* text) : variant_(std::string_view(text)) {}
  Value(const std::string& text) : variant_(std::string_view(text)) {}
  Value(const store::Text& text) {
    if (!text.empty()) variant_ = text.view;
  }
  // For sources with nulls of their own, in which the least integer and NaN are values.
  static Value Exactly(Variant variant) {
    Value value;
    value.variant_ = variant;
    return value;
  }

  bool null() const { return variant_.index() == 0; }
  // The value if it has that type, else nullptr.
  template <class Type>
  const Type* As() const {
    return std::get_if<Type>(&variant_);
  }
  const Variant& variant() const { return variant_; }

 private:
  Variant variant_;
};

using Row = std::span<const Value>;
// Returns whether it wants more rows. A row's texts need to live only for the call.
using RowVisitor = std::function<bool(Row)>;

inline bool Give(std::initializer_list<Value> row, const RowVisitor& visit) {
  return visit(Row(row.begin(), row.size()));
}

class Table {
 public:
  // A table that holds the rows given to Add.
  explicit Table(std::vector<Column> columns);
  // A table that holds none: `produce` makes them each time that they are read. The renderers read
  // a table once.
  Table(std::vector<Column> columns, std::function<void(const RowVisitor&)> produce);
  // A table of `size` rows that `make_row` can make in any order. It returns what the visitor does.
  // Held rows take several times the memory of the figures behind them, so only a few are held.
  using RowMaker = std::function<bool(size_t index, const RowVisitor&)>;
  static Table Indexed(std::vector<Column> columns, size_t size, RowMaker make_row);
  // The same with a row for each item, which `make_row(item, visit)` makes.
  template <class Item, class MakeRow>
  static Table OfItems(std::vector<Column> columns, std::vector<Item> items, MakeRow make_row) {
    const auto kept = std::make_shared<const std::vector<Item>>(std::move(items));
    return Indexed(std::move(columns), kept->size(),
                   [kept, make_row = std::move(make_row)](size_t index, const RowVisitor& visit) {
                     return make_row((*kept)[index], visit);
                   });
  }
  Table(Table&&) noexcept;
  Table& operator=(Table&&) noexcept;
  ~Table();

  // Copies the row and its texts.
  void Add(Row row);
  void Add(std::initializer_list<Value> row) { Add(Row(row.begin(), row.size())); }

  const std::vector<Column>& columns() const { return columns_; }
  // The index of the column with that name, if there is one.
  std::optional<size_t> PlaceOf(std::string_view column) const;
  void ForEachRow(const RowVisitor& visit) const;

  // 0 for a table with `produce`, whose number of rows is not known.
  size_t size() const { return size_; }
  // For an index below size(). Returns what the visitor does.
  bool VisitRow(size_t index, const RowVisitor& visit) const;
  // Only for a table that was filled by Add.
  Row row(size_t index) const;

  // Makes text leave out the columns of Priority::kDetail.
  void HideDetails();

  int64_t origin_ns = 0;
  // What a reader must know to take the rows rightly. They are shown apart from the rows.
  std::vector<std::string> notes;

 private:
  std::vector<Column> columns_;
  std::function<void(const RowVisitor&)> produce_;
  RowMaker make_row_;
  size_t size_ = 0;
  std::vector<Value> cells_;
  std::unique_ptr<store::TextPool> texts_;
};

}  // namespace wg::analysis
