#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "record/assemble/process_scope.h"
#include "record/feed.h"

namespace wg::record {

class ProcessAssembler;
class ProcessLabels;

// Turns a feed into a trace's rows. It trusts nothing in the records. By Finish, every row has been
// written once as final.
class Assembler final : public Feed {
 public:
  Assembler(store::RowSink& sink, const wire::Settings& settings, const std::string& host);
  ~Assembler() override;

  void OnClock(const os::ClockReading& reading) override;
  void OnProcess(uint32_t process, const ProcessStart& start) override;
  void OnSlice(uint32_t process, const wire::Slice& slice) override;
  void OnDrained(uint32_t process, const RingState& state) override;
  void OnProcessEnd(uint32_t process, wire::Ending ending) override;

  // Writes what is still going on as open rows, and lets go of what has waited too long. Call it
  // between drains.
  void Checkpoint();
  // Processes that have not ended are taken to be still running.
  void EndProcesses();
  void Finish();

  RunScope& run() { return run_; }
  // Null once the process has ended.
  ProcessLabels* LabelsOf(uint32_t process);

 private:
  ProcessAssembler* Find(uint32_t process);
  void WriteClocks(const os::ClockReading& reading);

  RunScope run_;
  std::map<uint32_t, std::unique_ptr<ProcessAssembler>> processes_;
  os::ClockReading last_reading_;
  int64_t clocks_written_ns_ = 0;
};

}  // namespace wg::record
