#include "session/stored_table.h"

#include <bit>

#include "store/bytes.h"

namespace wg::session {
namespace {

using analysis::Value;

// The byte before each cell.
constexpr char kNullCell = 0, kFlagCell = 1, kIntegerCell = 2, kRealCell = 3, kTextCell = 4;

Value ReadCell(store::ByteReader& in) {
  switch (in.Varint()) {
    case kFlagCell: return in.Varint() != 0;
    case kIntegerCell: return Value::Exactly(in.Signed());
    case kRealCell: return std::bit_cast<double>(in.Varint());
    case kTextCell: return in.Bytes();
    default: return {};
  }
}

analysis::Table IndexedRows(const std::shared_ptr<const StoredTable>& stored) {
  std::vector<store::ByteReader> rows;
  for (store::ByteReader in(stored->cells); !in.done();) {
    rows.push_back(in);
    for (size_t i = 0; i < stored->columns.size(); ++i) ReadCell(in);
  }
  return analysis::Table::OfItems(
      stored->columns, std::move(rows),
      [stored](store::ByteReader in, const analysis::RowVisitor& visit) {
        std::vector<Value> row(stored->columns.size());
        for (Value& value : row) value = ReadCell(in);
        return visit(row);
      });
}

}  // namespace

StoredTable StoredTable::Like(const analysis::Table& table) {
  return {table.columns(), table.origin_ns, table.notes};
}

void StoredTable::Add(analysis::Row row) {
  ++rows;
  for (const Value& value : row) {
    if (const auto* flag = value.As<bool>()) {
      store::PutVarint(*flag ? 1 : 0, cells += kFlagCell);
    } else if (const auto* integer = value.As<int64_t>()) {
      store::PutSigned(*integer, cells += kIntegerCell);
    } else if (const auto* real = value.As<double>()) {
      store::PutVarint(std::bit_cast<uint64_t>(*real), cells += kRealCell);
    } else if (const auto* text = value.As<std::string_view>()) {
      store::PutBytes(*text, cells += kTextCell);
    } else {
      cells += kNullCell;
    }
  }
}

analysis::Table Restored(const std::shared_ptr<const StoredTable>& stored, bool hold_rows) {
  const auto produce = [stored](const analysis::RowVisitor& visit) {
    std::vector<Value> row(stored->columns.size());
    for (store::ByteReader in(stored->cells); !in.done();) {
      for (Value& value : row) value = ReadCell(in);
      if (!visit(row)) return;
    }
  };
  analysis::Table table =
      hold_rows ? IndexedRows(stored) : analysis::Table(stored->columns, produce);
  table.origin_ns = stored->origin_ns;
  table.notes = stored->notes;
  return table;
}

}  // namespace wg::session
