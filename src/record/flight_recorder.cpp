#include "record/flight_recorder.h"

#include <fmt/core.h>

#include <cstring>
#include <filesystem>

#include "record/last_stretch.h"

namespace wg::record {

FlightRecorder::FlightRecorder(const Options& options, store::RowSink& observer)
    : path_(options.path),
      keep_ns_(options.keep_last_ns),
      observer_(observer),
      older_(std::make_unique<Segment>(path_)) {
  older_->staged.Publish(options.if_exists);
}

void FlightRecorder::Write(store::TableId table, const void* row, store::Revision revision) {
  older_->writer.Write(table, row, revision);
  if (younger_ != nullptr) younger_->writer.Write(table, row, revision);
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
  older_->writer.Flush();
  if (rotated_ns_ == 0) rotated_ns_ = now_ns;
  if (now_ns - rotated_ns_ < keep_ns_) return;
  rotated_ns_ = now_ns;
  if (younger_ != nullptr) {
    younger_->writer.Flush();
    younger_->staged.Publish(os::IfExists::kReplace);
    older_ = std::move(younger_);
  }
  younger_ = std::make_unique<Segment>(path_);
  for (const auto& [key, row] : open_rows_)
    younger_->writer.Write(row.table, row.fields.data(), {key, true});
  younger_->writer.Add(FlightRecorderNote());
}

void FlightRecorder::Finish(int64_t now_ns) {
  younger_.reset();
  older_->writer.Finish();
  SaveLastStretch(older_->staged.file().Duplicate(), now_ns - keep_ns_, now_ns, path_,
                  os::IfExists::kReplace, &observer_);
  if (dumping_.valid()) dumping_.get();
}

std::string FlightRecorder::Dump(int64_t now_ns) {
  if (dumping_.valid()) dumping_.get();
  older_->writer.Flush();
  const std::string stem = path_.ends_with(".wg") ? path_.substr(0, path_.size() - 3) : path_;
  std::string path;
  do {
    path = fmt::format("{}.dump{}.wg", stem, ++dumps_);
  } while (std::filesystem::exists(path));
  // On a thread of its own, since the rings have to be drained meanwhile.
  dumping_ = std::async(std::launch::async, SaveLastStretch, older_->staged.file().Duplicate(),
                        now_ns - keep_ns_, now_ns, path, os::IfExists::kRefuse, nullptr);
  return path;
}

}  // namespace wg::record
