// What the parts that assemble one process's records share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "record/assemble/diagnostics.h"
#include "record/assemble/name_pool.h"
#include "record/assemble/tick_clock.h"
#include "record/devices/device_registry.h"
#include "record/memory/mapped_ranges.h"
#include "store/row_sink.h"
#include "wire/back_ends.h"
#include "wire/settings.h"

namespace wg::symbols {
class HostSymbols;
}

namespace wg::record {

class CompiledCode;
class DutyCycle;

// A call, launch or range that lasts longer is written as open, in case the recorder is killed.
inline constexpr int64_t kWriteOpenAfterNs = os::kSecondNs;

// The same for all processes.
struct RunScope {
  RunScope(store::RowSink& rows, const wire::Settings& chosen, const std::string& host_name)
      : sink(rows), settings(chosen), host(host_name), devices(rows, host_name) {}

  // Writes a row that later rows refer to. If `key` is then set, it is to be made final at the end.
  template <class Row>
  void Define(const Row& row, uint64_t& key) {
    keeps_last ? sink.AddOpen(row, key) : sink.Add(row);
  }

  store::RowSink& sink;
  const wire::Settings settings;
  const std::string host;
  TickClock clock;
  Diagnostics diagnostics{sink, clock};
  DeviceRegistry devices;
  NamePool names;
  symbols::HostSymbols* symbols = nullptr;  // Without it, as in a replay, frames are addresses.
  CompiledCode* compiled_code = nullptr;    // Without it, torch.compile's frames stay bare.
  std::function<void(int64_t process, std::string_view records)> save_harvest;  // For `inspect`.
  DutyCycle* duty = nullptr;  // It fits its windows to the launches and ranges.
  bool keeps_last = false;    // The flight recorder, which carries only open rows forward.
  uint64_t calls = 0;
  uint64_t work = 0;  // Kernels, copies, memsets and whole graphs.
  // When the recorder's gate was last open; the largest time while it is.
  int64_t gate_open_until_ns = store::kMaxTimeNs;
};

struct ProcessScope {
  struct Device {
    int64_t number;  // In the trace.
    wire::Device facts;
  };

  wire::BackEnd& BackEndOf(wire::Api api) {
    return back_ends[static_cast<size_t>(api) % back_ends.size()];
  }
  const wire::BackEnd& BackEndOf(wire::Api api) const {
    return back_ends[static_cast<size_t>(api) % back_ends.size()];
  }
  const Device* FindDevice(uint16_t device) const {
    const auto found = devices.find(device);
    return found == devices.end() ? nullptr : &found->second;
  }
  int64_t DeviceNumber(uint16_t device) const {
    const Device* found = FindDevice(device);
    return found == nullptr ? store::kNull : found->number;
  }
  void Count(const Problem& problem, uint64_t count = 1) const {
    run.diagnostics.Count(problem, process, count);
  }

  RunScope& run;
  int64_t process;
  std::map<uint16_t, Device> devices;
  MappedRanges mapped;
  // By wire::Api. The saved feeds that announce nothing are of CUDA.
  std::array<wire::BackEnd, 16> back_ends{wire::kCudaRuntime, wire::kCudaDriver};
  bool has_windows = run.settings.gate_moves || run.settings.trigger != wire::Trigger::kNone;
  bool gave_way = false;  // To its own profiler, around which work comes whose call is left out.
  // When the program last wanted capture on; the largest time while it does.
  int64_t wanted_until_ns = run.settings.trigger == wire::Trigger::kNone ? store::kMaxTimeNs : 0;
};

// Streams and graphs count from 1 on the wire.
inline int64_t NullIfZero(uint32_t number) { return number == 0 ? store::kNull : number; }

}  // namespace wg::record
