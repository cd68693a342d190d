#include "import/roster.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "store/back_ends.h"

namespace wg::import {

using store::kNull;

void Roster::UseThread(int64_t part, int64_t process, int64_t thread, bool makes_call) {
  if (process == kNull) return;
  Use& use = used_processes_[process];
  use.part = part;
  use.calls_and_rows.first += makes_call ? 1 : 0;
  ++use.calls_and_rows.second;
  if (thread != kNull) use.threads.insert(thread);
}

int64_t Roster::UseDevice(int64_t part, int64_t device) {
  if (device == kNull) return device;
  if (part == kNull) return *used_devices_.insert(device).first;
  // Just above null, where no source numbers a device.
  return stand_ins_.try_emplace({part, device}, kNull + 1 + std::ssize(stand_ins_)).first->second;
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

// In order of rank, a device keeps its number unless another has it.
void Roster::NumberDevicesOfParts() {
  std::set<std::tuple<int64_t, int64_t, int64_t>> by_rank;
  for (const auto& [key, stand_in] : stand_ins_)
    by_rank.emplace(ranks_of_parts[key.first], key.second, stand_in);
  for (const auto& [part_rank, device, stand_in] : by_rank) {
    if (used_devices_.insert(device).second) numbers_of_stand_ins_[stand_in] = device;
  }
  auto described = devices;
  int64_t free = 0;
  for (const auto& [part_rank, device, stand_in] : by_rank) {
    if (numbers_of_stand_ins_.contains(stand_in)) continue;
    while (!used_devices_.insert(free).second) ++free;
    numbers_of_stand_ins_[stand_in] = free;
    devices[free] = described[device];
    devices[free].uuid = {};
  }
}

void Roster::WriteDefinitions(store::RowSink& sink) {
  WriteProcesses(sink);
  NumberDevicesOfParts();
  for (const int64_t number : used_devices_) {
    store::DeviceRow& device = devices[number];
    device.device = number;
    if (device.host.empty()) device.host = run.host;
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
  std::vector<std::pair<int64_t, int64_t>> by_rank;
  for (const auto& [key, use] : used_processes_) {
    int64_t& own_rank = processes[key].rank;
    if (own_rank == kNull) own_rank = use.part == kNull ? rank : ranks_of_parts[use.part];
    by_rank.emplace_back(use.part == kNull ? kNull : own_rank, key);
  }
  std::ranges::sort(by_rank);
  int64_t number = 0;
  for (const auto& [part_rank, key] : by_rank) {
    Use& use = used_processes_[key];
    while (reserved_processes_.contains(number)) ++number;
    store::ProcessRow process = processes[key];
    process.process = use.number = number++;
    if (process.host.empty()) process.host = run.host;
    sink.Add(process);
    for (const int64_t thread : use.threads) {
      const auto name = thread_names.find({key, thread});
      if (name == thread_names.end() || name->second.empty()) continue;
      sink.Add(store::ThreadRow{.process = use.number, .thread = thread, .name = name->second});
    }
    for (const int64_t part : {use.part, kNull}) {
      const Use*& main = main_processes_[part];
      if (main == nullptr || use.calls_and_rows > main->calls_and_rows) main = &use;
    }
  }
}

int64_t Roster::NumberOf(int64_t process, int64_t part) const {
  if (process != kNull) return used_processes_.at(process).number;
  const auto main = main_processes_.find(main_processes_.contains(part) ? part : kNull);
  return main == main_processes_.end() ? kNull : main->second->number;
}

int64_t Roster::NumberOfDevice(int64_t device) const {
  const auto found = numbers_of_stand_ins_.find(device);
  return found == numbers_of_stand_ins_.end() ? device : found->second;
}

int64_t Roster::OnlyDevice() const {
  return used_devices_.size() == 1 ? *used_devices_.begin() : kNull;
}

}  // namespace wg::import
