#include "import/assembler.h"

#include "import/check_times.h"
#include "import/collectives/mpi.h"
#include "symbols/demangle.h"

namespace wg::import {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr Problem kLongText{"warning", "long_name", "Names over 1 MiB were cut to that length."};

}  // namespace

template <class Row>
bool Assembler::Admit(Row& row) {
  if (!CheckTimes(row, PossibleTimes(), notes_)) return false;
  if constexpr (requires { row.time_ns; }) {
    staged_.times.Note(row.time_ns, kNull, false);
  } else {
    staged_.times.Note(row.start_ns, row.end_ns, WorkRow<Row>);
  }
  for (const ColumnSchema& column : SchemaOf(Row::kTable).columns) {
    if (column.kind == CellKind::kText) column.In<Text>(&row) = Keep(column.In<Text>(&row).view);
    if (column.kind != CellKind::kDevice) continue;
    column.In<int64_t>(&row) = roster_.UseDevice(staged_.part, column.In<int64_t>(&row));
  }
  int64_t thread = kNull;
  if constexpr (requires { row.thread; }) thread = row.thread;
  roster_.UseThread(staged_.part, row.process, thread, std::is_same_v<Row, CallRow>);
  if (row.process == kNull && !std::is_same_v<Row, MarkRow>) roster_.UseMainProcess();
  return true;
}

template <class Row>
void Assembler::Add(const Row& row) {
  Row kept = row;
  if (Admit(kept)) staged_.Add(kept);
  if constexpr (std::is_same_v<Row, RangeRow>) {
    // MPI's own tables give their ranges another kind, and more detail.
    if (const auto call = row.kind == "range" ? MpiCallOf(row) : std::nullopt) Add(*call);
  }
}
template void Assembler::Add(const KernelRow&);
template void Assembler::Add(const CopyRow&);
template void Assembler::Add(const MemsetRow&);
template void Assembler::Add(const GraphRow&);
template void Assembler::Add(const SyncRow&);
template void Assembler::Add(const CollectiveRow&);
template void Assembler::Add(const AllocationRow&);
template void Assembler::Add(const TensorEventRow&);
template void Assembler::Add(const FailureRow&);
template void Assembler::Add(const MigrationRow&);
template void Assembler::Add(const RangeRow&);
template void Assembler::Add(const MarkRow&);
template void Assembler::Add(const SampleRow&);
template void Assembler::Add(const OverheadRow&);

void Assembler::AddCall(const CallRow& call, const CallDetails* details, int64_t caller) {
  CallRow kept = call;
  if (!Admit(kept)) return;
  staged_.backward.Note(kept);
  staged_.calls.Add({kept, staged_.KeyOf(kept), caller,
                     details == nullptr ? nullptr : &*details_.insert(*details).first});
}

int64_t Assembler::AddCapture(int64_t thread, int64_t time_ns) {
  return staged_.origins.AddCapture(thread, time_ns);
}

int64_t Assembler::AddScope(int64_t thread, int64_t time_ns) {
  return PossibleTimes().Allow(time_ns) ? staged_.origins.AddScope(thread, time_ns) : kNull;
}

void Assembler::AddCommunicator(CommunicatorRow row) {
  row.communicator = Keep(row.communicator.view);
  row.ranks = Keep(row.ranks.view);
  communicators_[{staged_.part, row.process, row.communicator.view}] = row;
}

void Assembler::AddSession(int64_t start_ns, int64_t end_ns) {
  for (const int64_t time_ns : {start_ns, end_ns}) {
    if (time_ns < 0 || time_ns > kMaxTimeNs) continue;
    staged_.session_ns.Add(time_ns);
    staged_.times.Note(kNull, time_ns, false);
  }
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
  // AMD's tools name the kernel's descriptor, and SYCL names a kernel by the name of a type.
  for (const std::string_view suffix : {".kd", " [clone .kd]", " (.kd)"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  const auto without_prefix = [](std::string_view text) {
    constexpr std::string_view kPrefix = "typeinfo name for ";
    return text.substr(text.starts_with(kPrefix) ? kPrefix.size() : 0);
  };
  if (!name.starts_with("_Z")) return without_prefix(name);
  std::string_view& demangled = demangled_[Keep(name)];
  if (demangled.empty()) demangled = Keep(without_prefix(symbols::Demangle(name)));
  return demangled;
}

void Assembler::Finish() {
  staged_.times.Settle();
  roster_.WriteDefinitions(sink_);
  std::map<std::pair<int64_t, std::string_view>, CommunicatorRow> communicators;
  for (auto [key, row] : communicators_) {
    if (!roster_.Uses(row.process)) continue;
    row.process = roster_.NumberOf(row.process, std::get<0>(key));
    // The file's header, which names no process, comes first and has the whole list of ranks.
    communicators.try_emplace({row.process, row.communicator.view}, row);
  }
  for (const auto& [key, row] : communicators) sink_.Add(row);
  WriteStagedRows(staged_, roster_, notes_, sink_);
  roster_.WriteRun(sink_);
  notes_.Write(sink_);
}

}  // namespace wg::import
