#include "analysis/totals/ranks.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "model/device_work.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

// The new column holds the entry of `values` for the number in the column `key`.
template <class Mapped>
Table WithLookUp(Table table, size_t key, const char* name, std::map<int64_t, Mapped> values) {
  std::vector<Column> columns = table.columns();
  const bool hidden = columns[key].priority == Priority::kDataOnly;
  columns.push_back({name, Unit::kPlain, hidden ? Priority::kDataOnly : Priority::kUnlessEmpty});
  const auto source = std::make_shared<const Table>(std::move(table));
  const auto extend = [key, values = std::move(values)](Row row, std::vector<Value>& cells) {
    const auto* number = row[key].As<int64_t>();
    const auto found = number != nullptr ? values.find(*number) : values.end();
    cells.assign(row.begin(), row.end());
    cells.push_back(found != values.end() ? Value(found->second) : Value());
    return Row(cells);
  };
  const auto produce = [source, extend](const RowVisitor& visit) {
    std::vector<Value> cells;
    source->ForEachRow([&](Row row) { return visit(extend(row, cells)); });
  };
  const auto make_row = [source, extend](size_t index, const RowVisitor& visit) {
    std::vector<Value> cells;
    return source->VisitRow(index, [&](Row row) { return visit(extend(row, cells)); });
  };
  Table extended = source->size() == 0
                       ? Table(std::move(columns), produce)
                       : Table::Indexed(std::move(columns), source->size(), make_row);
  extended.origin_ns = source->origin_ns;
  extended.notes = source->notes;
  return extended;
}

}  // namespace

Ranks::Ranks(const store::Trace& trace) : trace_(trace) {
  for (const auto& row : store::ReadAll<store::ProcessRow>(trace)) {
    if (row.rank != kNull) by_process_[row.process] = row.rank;
  }
}

const std::map<int64_t, std::string>& Ranks::ByDevice() {
  if (by_device_) return *by_device_;
  std::map<int64_t, std::string>& texts = by_device_.emplace();
  if (by_process_.empty()) return texts;
  for (const auto& [device, processes] : ProcessesByDevice(trace_)) {
    std::set<int64_t> ranks;
    for (const int64_t process : processes) {
      if (by_process_.contains(process)) ranks.insert(by_process_[process]);
    }
    if (!ranks.empty()) texts[device] = fmt::format("{}", fmt::join(ranks, ", "));
  }
  return texts;
}

Table Ranks::AddTo(Table table) {
  if (table.PlaceOf("rank")) return table;
  if (const auto process = table.PlaceOf("process")) {
    return WithLookUp(std::move(table), *process, "rank", by_process_);
  }
  if (const auto device = table.PlaceOf("device")) {
    return WithLookUp(std::move(table), *device, "ranks", ByDevice());
  }
  return table;
}

void Ranks::AddTo(Report& report) {
  for (Section& section : report.sections) section.table = AddTo(std::move(section.table));
}

}  // namespace wg::analysis
