#include "record/flight_recorder.h"

#include <fmt/core.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "record/stretch.h"
#include "store/scan.h"

namespace wg::record {
namespace {

void SaveLastStretch(os::File segment, int64_t from_ns, int64_t to_ns, os::File to,
                     store::RowSink* observer) {
  const store::Trace trace = store::Trace::Open(std::move(segment));
  std::optional<store::DiagnosticRow> note;
  for (const store::RunRow& run : store::ReadAll<store::RunRow>(trace)) {
    if (run.start_ns < from_ns) note = FlightRecorderNote();
  }
  SaveStretch(trace, from_ns, to_ns, note, std::move(to), observer);
}

// A dump is as private as the trace that it comes from.
void SaveDump(os::File segment, int64_t from_ns, int64_t to_ns, const std::string& path) {
  std::error_code reported_below;  // The job may have removed the folder.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_below);
  os::StagedFile staged(path, segment.DescriptorPath());
  SaveLastStretch(segment.Duplicate(), from_ns, to_ns, staged.file().Duplicate(), nullptr);
  staged.Publish(os::IfExists::kRefuse);
}

}  // namespace

FlightRecorder::FlightRecorder(const Options& options, store::RowSink& observer)
    : TraceOutput(options), keep_ns_(options.keep_last_ns), observer_(observer) {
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
  if (rotated_ns_ == 0) rotated_ns_ = now_ns;
  if (now_ns - rotated_ns_ < keep_ns_) return;
  rotated_ns_ = now_ns;
  if (younger_ != nullptr) {
    younger_->Flush();
    trace_file().ReplaceWith(std::move(*younger_file_));
    older_ = std::move(younger_);
  }
  younger_file_ = trace_file().NewDraft();
  younger_ = std::make_unique<store::Writer>(younger_file_->file.Duplicate());
  for (const auto& [key, row] : open_rows_)
    younger_->Write(row.table, row.fields.data(), {key, true});
  younger_->Add(FlightRecorderNote());
}

void FlightRecorder::Finish(int64_t now_ns) {
  younger_.reset();
  younger_file_.reset();
  older_->Finish();
  trace_file().Commit();
  TraceFile::Draft last = trace_file().NewDraft();
  SaveLastStretch(trace_file().file().Duplicate(), now_ns - keep_ns_, now_ns, last.file.Duplicate(),
                  &observer_);
  trace_file().ReplaceWith(std::move(last));
  if (dumping_.valid()) dumping_.get();
}

std::string FlightRecorder::Dump(int64_t now_ns) {
  if (dumping_.valid()) dumping_.get();
  older_->Flush();
  const std::string& name = trace_file().path();
  const std::string stem = name.ends_with(".wg") ? name.substr(0, name.size() - 3) : name;
  std::string path;
  do {
    path = fmt::format("{}.dump{}.wg", stem, ++dumps_);
  } while (std::filesystem::exists(path));
  // On a thread of its own, since the rings have to be drained meanwhile.
  dumping_ = std::async(std::launch::async, SaveDump, trace_file().file().Duplicate(),
                        now_ns - keep_ns_, now_ns, path);
  return path;
}

}  // namespace wg::record
