#include "probe/memory/parameters.h"

#include <algorithm>
#include <array>

#include "os/clock.h"
#include "probe/stacks/hash.h"
#include "probe/stacks/module_names.h"
#include "probe/stacks/stacks.h"

namespace wg::probe::memory {
namespace {

// Reading takes this part of a thread's time at most, after a first allowance.
constexpr int64_t kPartOfTime = 200;
constexpr int64_t kAllowanceNs = 500 * os::kMillisecondNs;
constexpr int64_t kLeastIntervalNs = os::kSecondNs;

struct Readings {
  struct Due {
    uint64_t key;  // Of the model and the session.
    int64_t time_ns;
  };
  std::array<Due, 251> due;
  int64_t paid_until_ns;
};
constinit thread_local Readings readings{};

}  // namespace

void SendLabel(ThreadState& thread, const Storage& storage, wire::TensorRole role,
               std::string_view module) {
  if (!storage.device.is_gpu() || storage.address == 0) return;
  thread.lane.Write(wire::TensorLabel{.device = storage.device.number(),
                                      .role = role,
                                      .ticks = thread.session.Ticks(),
                                      .address = storage.address},
                    module);
}

void LabelParameters(ThreadState& thread, uint64_t model) {
  const uint64_t key = stacks::Mix(model, thread.session.number());
  Readings::Due& due = readings.due[key % readings.due.size()];
  const int64_t now_ns = os::ReadClockNs(CLOCK_MONOTONIC_COARSE);
  if (due.key == key && now_ns < due.time_ns) return;
  if (readings.paid_until_ns > now_ns + kPartOfTime * kAllowanceNs) return;
  const int64_t start_ns = os::NowNs();
  stacks::ModuleNames(stacks::Interpreter())
      .ForEachParameter(model, [&](const std::string& module, uint64_t parameter) {
        SendLabel(thread, StorageOfObject(parameter), wire::TensorRole::kParameter, module);
      });
  const int64_t rest_ns = kPartOfTime * (os::NowNs() - start_ns);
  readings.paid_until_ns = std::max(readings.paid_until_ns, now_ns) + rest_ns;
  due = {key, now_ns + std::max(kLeastIntervalNs, rest_ns)};
}

}  // namespace wg::probe::memory
