// Keeps the last stretch of a run of any length, in bounded disk and memory.
//
// Every row goes into two segments, each a whole trace that began by repeating the rows that were
// then open, and the allocations that were live. The older has the trace's name. Once the younger
// holds a whole stretch it takes that name, and a new one begins. So whatever is killed, and
// whenever, the named file opens and holds between one stretch and two, with nothing to join or
// recover.
#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/duty/last_window.h"
#include "record/memory/live_allocations.h"
#include "record/trace_output.h"
#include "store/writer.h"

namespace wg::record {

class FlightRecorder final : public TraceOutput {
 public:
  FlightRecorder(const Options& options, store::RowSink& observer);

  void Write(store::TableId table, const void* row, store::Revision revision) override;
  void Flush(int64_t now_ns) override;
  // Cuts the trace down to the last stretch.
  void Finish(int64_t now_ns) override;
  std::string Dump(int64_t now_ns) override;
  uint64_t bytes() const override { return older_->bytes_written(); }
  int64_t held_from_ns() const override { return older_from_ns_; }

 private:
  // A row with its own copy of its texts.
  struct OpenRow {
    store::TableId table;
    std::vector<uint64_t> fields;
    std::vector<std::string> texts;
  };

  void Keep(store::TableId table, const void* row, uint64_t key);

  int64_t keep_ns_;
  LastWindow last_window_;
  store::RowSink& observer_;
  std::unique_ptr<store::Writer> older_;  // Writes the trace's file.
  std::unique_ptr<store::Writer> younger_;
  std::optional<TraceFile::Draft> younger_file_;
  int64_t rotated_ns_ = 0;
  int64_t older_from_ns_ = store::kNull;
  std::map<uint64_t, OpenRow> open_rows_;
  LiveAllocations allocations_;
  std::future<void> dumping_;
};

}  // namespace wg::record
