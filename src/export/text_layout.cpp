#include "export/text_layout.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/table/units.h"
#include "base/inert.h"
#include "export/display_width.h"
#include "export/render.h"
#include "export/short_names.h"

namespace wg::exports {
namespace {

using analysis::Priority;
using analysis::Table;
using analysis::Unit;

constexpr size_t kGap = 2;
// Text is narrowed to the first before any column goes, and to the second when no more can.
constexpr size_t kReadableWidth = 32;
constexpr size_t kNarrowestWidth = 8;
// The most that one column of text or a paragraph takes where there is no terminal to fit.
constexpr size_t kWidestText = 100;

struct TextColumn {
  const analysis::Column* column;
  size_t index;
  std::string heading;
  std::vector<std::string> cells;  // Names are filled in last, when their width is known.
  size_t width = 0;
  bool is_text = false;  // Then it is aligned left and can be narrowed.
  bool is_empty = true;
};

TextColumn Measure(const Table& table, size_t index, size_t rows, const TextLayout& layout) {
  const analysis::Column& column = table.columns()[index];
  TextColumn result{&column, index, layout.header ? InertLine(Heading(column)) : ""};
  result.width = DisplayWidth(result.heading);
  result.is_text = column.unit == Unit::kName || column.unit == Unit::kProse;
  for (size_t row = 0; row < rows; ++row) {
    const analysis::Value& value = table.row(row)[index];
    const auto* text = value.As<std::string_view>();
    std::string cell = value.null() && layout.header ? "-" : "";
    if (text != nullptr) {
      cell = column.unit == Unit::kProse ? InertLines(*text) : InertLine(*text);
    } else if (!value.null()) {
      cell = FormatValue(value, column.unit, table.origin_ns);
    }
    result.is_text |= text != nullptr;
    const bool is_zero = cell == "0" || cell == "0 ns";
    result.is_empty &= value.null() || (column.priority == Priority::kUnlessZero && is_zero);
    result.width = std::max(result.width, DisplayWidth(cell));
    result.cells.push_back(text != nullptr && column.unit == Unit::kName ? "" : std::move(cell));
  }
  return result;
}

// Of all columns, if no column of text is wider than `cap`.
size_t TotalWidth(const std::vector<TextColumn>& columns, size_t cap) {
  size_t total = 0;
  for (const TextColumn& column : columns) {
    total += kGap + (column.is_text ? std::min(column.width, cap) : column.width);
  }
  return total - std::min(total, kGap);
}

// Drops and narrows columns until they fit, and returns the headings of those dropped.
std::vector<std::string> Fit(std::vector<TextColumn>& columns, size_t width) {
  std::vector<std::string> dropped;
  size_t cap = kWidestText;
  if (width != kAnyWidth) {
    const auto rank = [](Priority priority) {
      return priority == Priority::kUnlessEmpty ? Priority::kNormal : priority;
    };
    for (const Priority priority : {Priority::kDetail, Priority::kNormal}) {
      for (size_t i = columns.size(); i-- > 1 && TotalWidth(columns, kReadableWidth) > width;) {
        if (rank(columns[i].column->priority) != priority) continue;
        dropped.insert(dropped.begin(), columns[i].heading);
        columns.erase(columns.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    cap = std::max(width, kNarrowestWidth);
    while (cap > kNarrowestWidth && TotalWidth(columns, cap) > width) --cap;
  }
  for (TextColumn& column : columns) {
    if (column.is_text) column.width = std::min(column.width, cap);
  }
  return dropped;
}

void FillNames(const Table& table, TextColumn& column) {
  std::unordered_map<std::string_view, size_t> places;
  std::vector<std::string_view> names;
  const auto name_in = [&](size_t row) {
    return table.row(row)[column.index].As<std::string_view>();
  };
  for (size_t row = 0; row < column.cells.size(); ++row) {
    const auto* name = name_in(row);
    if (name != nullptr && places.emplace(*name, names.size()).second) names.push_back(*name);
  }
  const auto forms = ShortNames(names, std::max(column.width, kNarrowestWidth));
  column.width = std::min(column.width, std::max<size_t>(DisplayWidth(column.heading), 1));
  for (const std::string& form : forms) column.width = std::max(column.width, DisplayWidth(form));
  for (size_t row = 0; row < column.cells.size(); ++row) {
    if (const auto* name = name_in(row)) column.cells[row] = forms[places[*name]];
  }
}

// One row, on as many lines as its tallest cell needs.
template <class CellOf>
void AppendRow(const std::vector<TextColumn>& columns, size_t indent, CellOf cell_of,
               std::string& out) {
  std::vector<std::vector<std::string_view>> cells;
  size_t height = 0;
  for (const TextColumn& column : columns) {
    cells.push_back(Wrap(cell_of(column), column.width));
    height = std::max(height, cells.back().size());
  }
  for (size_t line = 0; line < height; ++line) {
    size_t blanks = indent;  // Owed, so that no line ends in spaces.
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string_view piece = line < cells[i].size() ? cells[i][line] : "";
      const size_t padding = columns[i].width - std::min(columns[i].width, DisplayWidth(piece));
      if (!columns[i].is_text) blanks += padding;
      if (!piece.empty()) out.append(std::exchange(blanks, 0), ' ').append(piece);
      blanks += kGap + (columns[i].is_text ? padding : 0);
    }
    out += '\n';
  }
}

size_t InnerWidth(const TextLayout& layout) {
  if (layout.width == kAnyWidth) return kAnyWidth;
  return std::max(layout.width, layout.indent + kNarrowestWidth) - layout.indent;
}

}  // namespace

std::vector<std::string> AppendRows(const Table& table, const TextLayout& layout,
                                    std::string& out) {
  const size_t rows = table.size();
  std::vector<TextColumn> columns;
  for (size_t i = 0; i < table.columns().size(); ++i) {
    if (table.columns()[i].priority == Priority::kDataOnly) continue;
    TextColumn column = Measure(table, i, rows, layout);
    const Priority priority = column.column->priority;
    if (!column.is_empty || priority == Priority::kNormal || priority == Priority::kEssential) {
      columns.push_back(std::move(column));
    }
  }
  std::vector<std::string> dropped = Fit(columns, InnerWidth(layout));
  for (TextColumn& column : columns) {
    if (column.column->unit == Unit::kName) FillNames(table, column);
  }

  if (layout.header) {
    AppendRow(columns, layout.indent, [](auto& c) -> auto& { return c.heading; }, out);
  }
  for (size_t row = 0; row < rows; ++row) {
    AppendRow(columns, layout.indent, [&](auto& c) -> auto& { return c.cells[row]; }, out);
  }
  return dropped;
}

void AppendParagraph(std::string_view text, const TextLayout& layout, std::string& out) {
  const std::string inert = InertLines(text);
  const size_t width = layout.width == kAnyWidth ? kWidestText : InnerWidth(layout);
  for (const std::string_view line : Wrap(inert, width)) {
    out.append(layout.indent, ' ').append(line).append("\n");
  }
}

}  // namespace wg::exports
