#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "record/dumps/dump_files.h"
#include "record/options.h"
#include "record/trace_file.h"
#include "store/row_sink.h"

namespace wg::record {

// With the wait between two looks at the rings, a row reaches the file within 250 ms.
inline constexpr int64_t kFlushPeriodNs = 200 * os::kMillisecondNs;

// Where the recorder's rows go. From its creation on, its file is a valid trace.
class TraceOutput : public store::RowSink {
 public:
  // `observer` is shown every row that the finished trace holds. Throws an Error.
  static std::unique_ptr<TraceOutput> Create(const Options& options, store::RowSink& observer);

  // Makes all rows so far outlive this process.
  virtual void Flush(int64_t now_ns) = 0;
  virtual void Finish(int64_t now_ns) = 0;
  // Begins to save what a flight recorder holds, and returns the new file's path.
  virtual std::string Dump(int64_t /*now_ns*/) { return {}; }

  virtual uint64_t bytes() const = 0;
  // From when on the trace's file holds all rows; null for the start of the run. It changes when
  // another file takes that one's place.
  virtual int64_t held_from_ns() const { return store::kNull; }
  TraceFile& trace_file() { return trace_file_; }
  DumpNames& dump_names() { return dump_names_; }

 protected:
  explicit TraceOutput(const Options& options)
      : trace_file_(options.path, options.if_exists), dump_names_(options.path) {}

 private:
  TraceFile trace_file_;
  DumpNames dump_names_;
};

}  // namespace wg::record
