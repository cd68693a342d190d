#include "import/roster.h"

#include <algorithm>

#include "store/back_ends.h"

namespace wg::import {

using store::kNull;

void Roster::UseThread(int64_t process, int64_t thread, bool makes_call) {
  if (process == kNull) return;
  Use& use = used_processes_[process];
  use.calls_and_rows.first += makes_call ? 1 : 0;
  ++use.calls_and_rows.second;
  if (thread != kNull) use.threads.insert(thread);
}

void Roster::UseDevice(int64_t device) {
  if (device != kNull) used_devices_.insert(device);
}

void Roster::UseTime(int64_t time_ns) {
  if (time_ns == kNull) return;
  if (run.start_ns == kNull || time_ns < run.start_ns) run.start_ns = time_ns;
  run.end_ns = std::max(run.end_ns, time_ns);
}

void Roster::Reserve(store::TableId table, const void* row) {
  has_own_run_ = true;
  if (table == store::TableId::processes) {
    reserved_processes_.insert(static_cast<const store::ProcessRow*>(row)->process);
  } else if (table == store::TableId::devices) {
    reserved_devices_.insert(static_cast<const store::DeviceRow*>(row)->device);
  }
}

void Roster::WriteDefinitions(store::RowSink& sink) {
  WriteProcesses(sink);
  for (const int64_t number : used_devices_) {
    store::DeviceRow& device = devices[number];
    device.device = number;
    device.host = run.host;
    if (device.api.empty()) device.api = device_api;
    if (device.warp_size == kNull) device.warp_size = store::TraitsOf(device.api.view).warp_size;
    if (!reserved_devices_.contains(number)) sink.Add(device);
  }
}

void Roster::WriteRun(store::RowSink& sink) {
  if (has_own_run_) return;
  sink.Add(run);
  // Some sources count from 1970 without saying so. No machine has been up for 31 years.
  constexpr int64_t kYear2001Ns = 1'000'000'000'000'000'000;
  if (run.end_ns > kYear2001Ns) wall_at_zero_ns = 0;
  int64_t wall_ns = 0;
  if (wall_at_zero_ns != kNull && run.start_ns != kNull &&
      !__builtin_add_overflow(wall_at_zero_ns, run.start_ns, &wall_ns)) {
    sink.Add(store::ClockRow{
        .host = run.host, .time_ns = run.start_ns, .clock = "wall", .value = wall_ns});
  }
}

void Roster::WriteProcesses(store::RowSink& sink) {
  if (needs_main_ && used_processes_.empty()) used_processes_[kNull];
  int64_t number = 0;
  std::pair<int64_t, int64_t> most{-1, -1};
  for (auto& [key, use] : used_processes_) {
    while (reserved_processes_.contains(number)) ++number;
    store::ProcessRow process = processes[key];
    process.process = use.number = number++;
    process.host = run.host;
    if (process.rank == kNull) process.rank = rank;
    sink.Add(process);
    for (const int64_t thread : use.threads) {
      const auto name = thread_names.find({key, thread});
      if (name == thread_names.end() || name->second.empty()) continue;
      sink.Add(store::ThreadRow{.process = use.number, .thread = thread, .name = name->second});
    }
    if (use.calls_and_rows > most) {
      most = use.calls_and_rows;
      main_process_ = use.number;
    }
  }
}

int64_t Roster::NumberOf(int64_t process) const {
  return process == kNull ? main_process_ : used_processes_.at(process).number;
}

int64_t Roster::OnlyDevice() const {
  return used_devices_.size() == 1 ? *used_devices_.begin() : kNull;
}

}  // namespace wg::import
