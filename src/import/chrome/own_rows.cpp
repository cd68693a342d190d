#include "import/chrome/own_rows.h"

#include <algorithm>
#include <charconv>

#include "import/json/values.h"

namespace wg::import::chrome {
namespace {

using store::CellKind;

std::string FromHex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    uint8_t byte = 0;
    std::from_chars(digits.begin(), digits.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// False if the table has no such column.
bool SetCell(const store::TableSchema& table, std::string_view key, std::string_view value,
             void* row, Assembler& assembler) {
  constexpr std::string_view kHex = "_hex";
  const bool in_hex = key.ends_with(kHex);
  if (in_hex) key.remove_suffix(kHex.size());
  const auto column = std::ranges::find(table.columns, key, &store::ColumnSchema::name);
  if (column == table.columns.end()) return false;
  if (column->kind == CellKind::kText) {
    std::string storage;
    const std::string_view text = json::TextOf(value, storage);
    column->In<store::Text>(row) = in_hex ? assembler.Keep(FromHex(text)) : assembler.Keep(text);
  } else if (column->kind == CellKind::kReal) {
    column->In<double>(row) = json::RealOf(value);
  } else {
    column->In<int64_t>(row) = json::IntOf(value);
  }
  return true;
}

}  // namespace

void AddOwnRow(const RawEvent& event, Assembler& assembler) {
  std::string storage;
  const auto table = std::ranges::find(store::Tables(), json::TextOf(event.table, storage),
                                       &store::TableSchema::name);
  if (table == store::Tables().end()) {
    return assembler.notes().LeftOut("rows of tables that this version of Warpglass lacks");
  }
  const auto fill = [&](void* row) {
    if (event.row.empty()) SetCell(*table, "name", event.name, row, assembler);
    for (const auto& [key, value] : event.row.empty() ? event.args : event.row) {
      if (SetCell(*table, key, value, row, assembler)) continue;
      assembler.notes().LeftOut("columns that this version of Warpglass lacks");
    }
    assembler.AddFinished(table->id, row);
  };
  store::ForEachTable([&]<class Row>(Row row) {
    if (Row::kTable == table->id) fill(&row);
  });
}

}  // namespace wg::import::chrome
