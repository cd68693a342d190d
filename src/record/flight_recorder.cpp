#include "record/flight_recorder.h"

#include <cstring>

#include "base/error.h"
#include "os/clock.h"
#include "record/stretch.h"
#include "store/scan.h"

namespace wg::record {
namespace {

// An allocation's row comes this long after the fact at most.
constexpr int64_t kLatestRowNs = os::kSecondNs;

void SaveLastStretch(os::File segment, int64_t from_ns, int64_t to_ns, os::File to,
                     store::RowSink* observer) {
  const store::Trace trace = store::Trace::Open(std::move(segment));
  std::optional<store::DiagnosticRow> note;
  for (const store::RunRow& run : store::ReadAll<store::RunRow>(trace)) {
    if (run.start_ns < from_ns) note = FlightRecorderNote();
  }
  SaveStretch(trace, from_ns, to_ns, note, std::move(to), observer);
}

void SaveDump(os::File segment, int64_t from_ns, int64_t to_ns, const std::string& path) {
  WriteDump(path, segment, [&](os::File to) {
    SaveLastStretch(segment.Duplicate(), from_ns, to_ns, std::move(to), nullptr);
  });
}

}  // namespace

FlightRecorder::FlightRecorder(const Options& options, store::RowSink& observer)
    : TraceOutput(options),
      keep_ns_(options.keep_last_ns),
      last_window_(options.duty_percent),
      observer_(observer) {
  if (trace_file().in_place()) {
    throw Error(
        "--last replaces its trace again and again, which {} does not allow.\n"
        "  Give -o a regular file, in a folder that you may write to.",
        options.path);
  }
  older_ = std::make_unique<store::Writer>(trace_file().file().Duplicate());
}

void FlightRecorder::Write(store::TableId table, const void* row, store::Revision revision) {
  older_->Write(table, row, revision);
  last_window_.Note(table, row);
  allocations_.Write(table, row, revision);
  if (younger_ != nullptr) younger_->Write(table, row, revision);
  if (revision.open) {
    Keep(table, row, revision.key);
  } else if (revision.key != 0) {
    open_rows_.erase(revision.key);
  }
}

void FlightRecorder::Keep(store::TableId table, const void* row, uint64_t key) {
  const store::TableSchema& schema = store::SchemaOf(table);
  OpenRow& kept =
      open_rows_[key] = {table, std::vector<uint64_t>(schema.row_bytes / sizeof(uint64_t))};
  std::memcpy(kept.fields.data(), row, schema.row_bytes);
  kept.texts.reserve(schema.columns.size());  // So that none of them moves.
  for (const store::ColumnSchema& column : schema.columns) {
    if (column.kind != store::CellKind::kText) continue;
    auto& text = column.In<store::Text>(static_cast<void*>(kept.fields.data()));
    text = kept.texts.emplace_back(text.view);
  }
}

void FlightRecorder::Flush(int64_t now_ns) {
  older_->Flush();
  trace_file().Commit();
  allocations_.Settle(now_ns - kLatestRowNs);
  if (rotated_ns_ == 0) rotated_ns_ = now_ns;
  if (last_window_.Reach(now_ns - keep_ns_) < rotated_ns_) return;
  const int64_t younger_from_ns = std::exchange(rotated_ns_, now_ns);
  if (younger_ != nullptr) {
    older_from_ns_ = younger_from_ns;
    younger_->Flush();
    trace_file().ReplaceWith(std::move(*younger_file_));
    older_ = std::move(younger_);
  }
  younger_file_ = trace_file().NewDraft();
  younger_ = std::make_unique<store::Writer>(younger_file_->file.Duplicate());
  for (const auto& [key, row] : open_rows_)
    younger_->Write(row.table, row.fields.data(), {key, true});
  allocations_.WriteTo(*younger_);
  younger_->Add(FlightRecorderNote());
}

void FlightRecorder::Finish(int64_t now_ns) {
  younger_.reset();
  younger_file_.reset();
  older_->Finish();
  trace_file().Commit();
  TraceFile::Draft last = trace_file().NewDraft();
  SaveLastStretch(trace_file().file().Duplicate(), last_window_.Reach(now_ns - keep_ns_), now_ns,
                  last.file.Duplicate(), &observer_);
  trace_file().ReplaceWith(std::move(last));
  if (dumping_.valid()) dumping_.get();
}

std::string FlightRecorder::Dump(int64_t now_ns) {
  if (dumping_.valid()) dumping_.get();
  older_->Flush();
  std::string path = dump_names().Next();
  // On a thread of its own, since the rings have to be drained meanwhile.
  dumping_ = std::async(std::launch::async, SaveDump, trace_file().file().Duplicate(),
                        last_window_.Reach(now_ns - keep_ns_), now_ns, path);
  return path;
}

}  // namespace wg::record
