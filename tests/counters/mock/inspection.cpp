// PC sampling and SASS metrics. Unlike the counters' images, these figures are made up.
#include <cstring>
#include <map>
#include <mutex>

#include "machine.h"
#include "nvidia/counters/abi.h"

namespace {

using namespace wg::nvidia::abi;

constexpr uint32_t kChecksum = 0xc0de;
constexpr int kInvalidOperation = 7;

struct Engine {
  bool on = false;
  std::map<std::string, uint32_t> pending;
};

// The probe's thread and its exit handler outlive static destructors.
struct Gpu {
  std::mutex mutex;
  std::map<std::string, uint32_t> launches;
  Engine sampling, counting;
  bool sampling_enabled = false;
}& gpu = *new Gpu;

template <class Body>
int Locked(Body body) {
  const std::lock_guard lock(gpu.mutex);
  body();
  return 0;
}

char* Lasting(const std::string& symbol) {
  return const_cast<char*>(gpu.launches.find(symbol)->first.c_str());
}

}  // namespace

void mock::RunInspected(const std::string& symbol) {
  Locked([&] {
    const uint32_t launch = ++gpu.launches[symbol];
    if (gpu.sampling.on) gpu.sampling.pending[symbol] += 100 * launch;
    if (gpu.counting.on && gpu.sampling_enabled) gpu.counting.pending[symbol] += launch;
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define MOCK(Name) \
  extern "C" __attribute__((visibility("default"))) int cupti##Name([[maybe_unused]] Name& call)
// NOLINTEND(bugprone-macro-parentheses)

using GetCubinCrc = CubinChecksum;
MOCK(GetCubinCrc) {
  return Locked([&] { call.checksum = kChecksum; });
}

MOCK(PCSamplingEnable) {
  if (const int status = mock::Refusal(call.kFunction, 0)) return status;
  return Locked([] { gpu.sampling.on = gpu.sampling_enabled = true; });
}
MOCK(PCSamplingDisable) {
  return Locked([] { gpu.sampling.on = gpu.sampling_enabled = false; });
}
MOCK(PCSamplingStart) {
  return Locked([] { gpu.sampling.on = true; });
}
MOCK(PCSamplingStop) {
  return Locked([] { gpu.sampling.on = false; });
}
MOCK(PCSamplingGetNumStallReasons) {
  return Locked([&] { *call.count = 1; });
}
MOCK(PCSamplingGetStallReasons) {
  call.reasons.data[0] = 0;
  std::strncpy(call.names[0], "smsp__pcsamp_warps_issue_stalled_selected", kStallNameBytes);
  return 0;
}
MOCK(PCSamplingSetConfigurationAttribute) {
  return Locked([&] {
    for (size_t i = 0; i < call.attributes.size; ++i) {
      if (call.attributes.data[i].type == PcAttribute::kStartStop) gpu.sampling.on = false;
    }
  });
}
MOCK(PCSamplingGetData) {
  return Locked([&] {
    PcData& data = *static_cast<PcData*>(call.data);
    data.count = 0;
    for (const auto& [symbol, samples] : gpu.sampling.pending) {
      PcRecord& record = data.records[data.count++];
      record.cubin = kChecksum;
      record.symbol = Lasting(symbol);
      record.stall_count = 1;
      record.stalls[0] = {0, samples};
    }
    gpu.sampling.pending.clear();
  });
}

MOCK(SassMetricsGetProperties) {
  call.metric.id = 1;
  return std::strcmp(call.name, "smsp__sass_inst_executed") == 0 ? 0 : kInvalidOperation;
}
MOCK(SassMetricsSetConfig) { return mock::Refusal(call.kFunction, call.device); }
// The real one allows a sampler that is running, but is not safe beside it.
MOCK(SassMetricsEnable) {
  if (gpu.counting.on || gpu.sampling.on) return kInvalidOperation;
  return Locked([] { gpu.counting.on = true; });
}
MOCK(SassMetricsDisable) {
  return Locked([] { gpu.counting = {}; });
}
MOCK(SassMetricsGetDataProperties) {
  return Locked([&] {
    call.records = gpu.counting.pending.size();
    call.instances = 1;
  });
}
MOCK(SassMetricsFlushData) {
  return Locked([&] {
    SassRecord* record = call.data;
    for (const auto& [symbol, executions] : gpu.counting.pending) {
      record->cubin = kChecksum;
      record->symbol = Lasting(symbol);
      record++->values[0] = {1, executions};
    }
    gpu.counting.pending.clear();
  });
}
