#include "import/assembler.h"

#include <set>

#include "import/staged_rows.h"
#include "store/text_pool.h"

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

}  // namespace

class Assembler::Impl {
 public:
  explicit Impl(RowSink& to) : sink(to) {}

  std::string_view Keep(std::string_view text) {
    if (text.size() > kMaxTextBytes) notes.Count(kLongText);
    return text.empty() ? text : texts_.Intern(text.substr(0, kMaxTextBytes), 0).text;
  }

  const CallDetails* Keep(const CallDetails* details) {
    return details == nullptr ? nullptr : &*details_.insert(*details).first;
  }

  // False if the row is left out.
  template <class Row>
  bool Admit(Row& row) {
    if (!CheckTimes(row)) {
      notes.Count(kBadTime);
      return false;
    }
    for (const ColumnSchema& column : SchemaOf(Row::kTable).columns) {
      if (column.kind == CellKind::kText) column.In<Text>(&row) = Keep(column.In<Text>(&row).view);
      // The times of work may yet prove wrong, beside those of its call.
      if (column.kind == CellKind::kTime && !WorkRow<Row>) roster.UseTime(column.In<int64_t>(&row));
      if (column.kind == CellKind::kDevice) roster.UseDevice(column.In<int64_t>(&row));
    }
    int64_t thread = kNull;
    if constexpr (requires { row.thread; }) thread = row.thread;
    roster.UseThread(row.process, thread, std::is_same_v<Row, CallRow>);
    if (row.process == kNull && !std::is_same_v<Row, MarkRow>) roster.UseMainProcess();
    return true;
  }

  RowSink& sink;
  Roster roster;
  Notes notes;
  StagedRows staged;

 private:
  template <class Row>
  bool CheckTimes(Row& row) {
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

  TextPool texts_;
  std::set<CallDetails> details_;
};

Assembler::Assembler(RowSink& sink) : impl_(std::make_unique<Impl>(sink)) {}
Assembler::~Assembler() = default;

template <class Row>
void Assembler::Add(const Row& row) {
  Row kept = row;
  if (impl_->Admit(kept)) impl_->staged.Add(kept);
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
  if (!impl_->Admit(kept)) return;
  impl_->staged.backward.Note(kept);
  impl_->staged.calls.Add({kept, impl_->Keep(details)});
}

int64_t Assembler::AddCapture(int64_t thread, int64_t time_ns) {
  return impl_->staged.origins.AddCapture(thread, time_ns);
}

void Assembler::AddFinished(TableId table, const void* row) {
  impl_->roster.Reserve(table, row);
  impl_->sink.Write(table, row, {});
}

std::string_view Assembler::Keep(std::string_view text) { return impl_->Keep(text); }
void Assembler::JoinWithinProcesses() { impl_->staged.join_within_processes = true; }
Roster& Assembler::roster() { return impl_->roster; }
Notes& Assembler::notes() { return impl_->notes; }

void Assembler::Finish() {
  impl_->roster.WriteDefinitions(impl_->sink);
  WriteStagedRows(impl_->staged, impl_->roster, impl_->notes, impl_->sink);
  impl_->roster.WriteRun(impl_->sink);
  impl_->notes.Write(impl_->sink);
}

}  // namespace wg::import
