#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "record/assemble/process_scope.h"
#include "record/assemble/wire_text.h"
#include "wire/stack_records.h"

namespace wg::record {

// Writes CPU samples, with one row for a run of them that say the same.
class CpuSampleAssembler {
 public:
  explicit CpuSampleAssembler(ProcessScope& scope) : scope_(scope) {}

  void On(const wire::CpuSample& sample, int64_t stack) {
    const int64_t start_ns = scope_.run.clock.ToNs(sample.start_ticks);
    const store::CpuSampleRow row{
        sample.blocked != 0 ? "blocked" : "running",
        start_ns,
        std::max(start_ns, scope_.run.clock.ToNs(sample.end_ticks)),
        scope_.process,
        sample.thread,
        stack,
        WordFor(sample.waits_for, "", "read", "write", "disk", "sleep", "lock", "child")};
    const auto [held, is_new] = held_.try_emplace(sample.thread, row);
    store::CpuSampleRow& last = held->second;
    if (is_new) return;
    // Writing to the page cache blocks nothing. The system counts the bytes when the call is over.
    if (sample.wrote_much != 0 && last.state == "running") last.reason = "write";
    if (last.end_ns == row.start_ns && last.stack == row.stack && last.state == row.state &&
        last.reason == row.reason) {
      last.end_ns = row.end_ns;
    } else {
      scope_.run.sink.Add(std::exchange(last, row));
    }
  }

  void Flush() {
    for (const auto& [thread, row] : held_) scope_.run.sink.Add(row);
    held_.clear();
  }

 private:
  ProcessScope& scope_;
  std::map<uint32_t, store::CpuSampleRow> held_;
};

}  // namespace wg::record
