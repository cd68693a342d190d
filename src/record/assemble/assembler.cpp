#include "record/assemble/assembler.h"

#include <cstdlib>

#include "record/assemble/process_assembler.h"
#include "record/duty/duty_cycle.h"

namespace wg::record {
namespace {

// NTP slews the wall clock by at most a two-thousandth.
constexpr int64_t kMostSlewDivisor = 500;
constexpr Problem kWallClockStepped{
    kInfo, "wall_clock_stepped",
    "The wall clock was stepped during the run. The trace's own times do not depend on it."};

}  // namespace

Assembler::Assembler(store::RowSink& sink, const wire::Settings& settings, const std::string& host)
    : run_(sink, settings, host) {}
Assembler::~Assembler() = default;

void Assembler::OnClock(const os::ClockReading& reading) {
  run_.clock.Add(reading);
  const int64_t elapsed_ns = reading.time_ns - last_reading_.time_ns;
  const int64_t wall_gain_ns = reading.wall_ns - last_reading_.wall_ns - elapsed_ns;
  const bool stepped = last_reading_.time_ns != 0 &&
                       std::abs(wall_gain_ns) > os::kMillisecondNs + elapsed_ns / kMostSlewDivisor;
  if (stepped) run_.diagnostics.Count(kWallClockStepped);
  if (stepped || clocks_written_ns_ == 0 || reading.time_ns >= clocks_written_ns_ + os::kSecondNs)
    WriteClocks(reading);
  last_reading_ = reading;
}

void Assembler::WriteClocks(const os::ClockReading& reading) {
  clocks_written_ns_ = reading.time_ns;
  store::ClockRow row{
      .host = run_.host, .time_ns = reading.time_ns, .clock = "wall", .value = reading.wall_ns};
  run_.sink.Add(row);
  if (!run_.settings.use_tsc) return;
  row.clock = "tsc";
  row.value = static_cast<int64_t>(reading.ticks);
  run_.sink.Add(row);
}

void Assembler::OnProcess(uint32_t process, const ProcessStart& start) {
  auto& assembler = processes_[process];
  if (assembler == nullptr) assembler = std::make_unique<ProcessAssembler>(run_, process);
  assembler->labels().OnStart(start);
}

void Assembler::OnSlice(uint32_t process, const wire::Slice& slice) {
  if (run_.duty != nullptr) run_.duty->OnProbe();
  if (ProcessAssembler* assembler = Find(process)) assembler->OnSlice(slice);
}

void Assembler::OnDrained(uint32_t process, const RingState& state) {
  if (ProcessAssembler* assembler = Find(process)) assembler->OnDrained(state);
}

void Assembler::OnProcessEnd(uint32_t process, wire::Ending ending) {
  if (const auto ended = processes_.extract(process)) ended.mapped()->Finish(ending);
}

void Assembler::Checkpoint() {
  for (auto& [process, assembler] : processes_) assembler->Checkpoint();
  run_.diagnostics.Checkpoint();
}

void Assembler::EndProcesses() {
  while (!processes_.empty()) OnProcessEnd(processes_.begin()->first, wire::Ending::kStillRunning);
}

void Assembler::Finish() {
  EndProcesses();
  run_.devices.Finish();
  run_.diagnostics.Finish();
}

ProcessLabels* Assembler::LabelsOf(uint32_t process) {
  ProcessAssembler* assembler = Find(process);
  return assembler != nullptr ? &assembler->labels() : nullptr;
}

ProcessAssembler* Assembler::Find(uint32_t process) {
  const auto found = processes_.find(process);
  return found == processes_.end() ? nullptr : found->second.get();
}

}  // namespace wg::record
