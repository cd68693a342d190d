#include "import/assembler.h"

#include "symbols/demangle.h"

namespace wg::import {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr Problem kBadWorkTime{
    "warning", "invalid_time",
    "GPU work has a missing or impossible time in the source. It is kept without times."};
constexpr Problem kBadTime{"warning", "invalid_time",
                           "Events with a missing or impossible time were left out."};
constexpr Problem kBadEnd{
    "warning", "invalid_time",
    "Calls or ranges end before they begin in the source. They are kept as never ended."};
constexpr Problem kLongText{"warning", "long_name", "Names over 1 MiB were cut to that length."};

bool IsTime(int64_t time_ns) { return time_ns >= -kMaxTimeNs && time_ns <= kMaxTimeNs; }

template <class Row>
bool CheckTimes(Row& row, Notes& notes) {
  if constexpr (requires { row.time_ns; }) {
    return IsTime(row.time_ns);
  } else {
    if (IsTime(row.start_ns) && IsTime(row.end_ns) && row.end_ns >= row.start_ns) return true;
    if constexpr (WorkRow<Row>) {
      notes.Count(kBadWorkTime);
      SetUntimed(row);
      return true;
    } else if constexpr (std::is_same_v<Row, SyncRow>) {
      row.start_ns = row.end_ns = kNull;  // Its call may have them.
      return true;
    } else if constexpr (std::is_same_v<Row, CallRow> || std::is_same_v<Row, RangeRow>) {
      if (IsTime(row.start_ns) && row.end_ns != kNull) notes.Count(kBadEnd);
      row.end_ns = kNull;
      return IsTime(row.start_ns);
    }
    return false;
  }
}

}  // namespace

template <class Row>
bool Assembler::Admit(Row& row) {
  if (!CheckTimes(row, notes_)) {
    notes_.Count(kBadTime);
    return false;
  }
  for (const ColumnSchema& column : SchemaOf(Row::kTable).columns) {
    if (column.kind == CellKind::kText) column.In<Text>(&row) = Keep(column.In<Text>(&row).view);
    // The times of work may yet prove wrong, beside those of its call.
    if (column.kind == CellKind::kTime && !WorkRow<Row>) roster_.UseTime(column.In<int64_t>(&row));
    if (column.kind == CellKind::kDevice) roster_.UseDevice(column.In<int64_t>(&row));
  }
  int64_t thread = kNull;
  if constexpr (requires { row.thread; }) thread = row.thread;
  roster_.UseThread(row.process, thread, std::is_same_v<Row, CallRow>);
  if (row.process == kNull && !std::is_same_v<Row, MarkRow>) roster_.UseMainProcess();
  return true;
}

template <class Row>
void Assembler::Add(const Row& row) {
  Row kept = row;
  if (Admit(kept)) staged_.Add(kept);
}
template void Assembler::Add(const KernelRow&);
template void Assembler::Add(const CopyRow&);
template void Assembler::Add(const MemsetRow&);
template void Assembler::Add(const GraphRow&);
template void Assembler::Add(const SyncRow&);
template void Assembler::Add(const AllocationRow&);
template void Assembler::Add(const MigrationRow&);
template void Assembler::Add(const RangeRow&);
template void Assembler::Add(const MarkRow&);
template void Assembler::Add(const SampleRow&);
template void Assembler::Add(const OverheadRow&);

void Assembler::AddCall(const CallRow& call, const CallDetails* details) {
  CallRow kept = call;
  if (!Admit(kept)) return;
  staged_.backward.Note(kept);
  staged_.calls.Add({kept, details == nullptr ? nullptr : &*details_.insert(*details).first});
}

int64_t Assembler::AddCapture(int64_t thread, int64_t time_ns) {
  return staged_.origins.AddCapture(thread, time_ns);
}

void Assembler::AddFinished(TableId table, const void* row) {
  roster_.Reserve(table, row);
  sink_.Write(table, row, {});
}

std::string_view Assembler::Keep(std::string_view text) {
  if (text.size() > kMaxTextBytes) notes_.Count(kLongText);
  return text.empty() ? text : texts_.Intern(text.substr(0, kMaxTextBytes), 0).text;
}

std::string_view Assembler::Demangled(std::string_view name) {
  if (!name.starts_with("_Z")) return name;
  std::string_view& demangled = demangled_[Keep(name)];
  if (demangled.empty()) demangled = Keep(symbols::Demangle(name));
  return demangled;
}

void Assembler::Finish() {
  roster_.WriteDefinitions(sink_);
  WriteStagedRows(staged_, roster_, notes_, sink_);
  roster_.WriteRun(sink_);
  notes_.Write(sink_);
}

}  // namespace wg::import
