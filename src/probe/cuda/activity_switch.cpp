#include "probe/cuda/activity_switch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "nvidia/activity_layouts.h"
#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/attaching/release.h"

namespace wg::probe::cuda {
namespace {

// A launch takes a few microseconds, but much longer if it waits for other threads' launches.
constexpr int64_t kUnseenLaunchesEndNs = 2 * os::kMillisecondNs;
constexpr int64_t kLongestLaunchNs = 20 * os::kMillisecondNs;

}  // namespace

// SYNCHRONIZATION is left out on purpose: it alone would nearly triple the cost on PyTorch.
ActivitySwitch::ActivitySwitch(Session& session, const nvidia::Cupti& cupti)
    : session_(session),
      cupti_(cupti),
      kinds_{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
             CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2,
             CUPTI_ACTIVITY_KIND_OVERHEAD} {
  if (session.settings().whole_graphs) kinds_.push_back(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  if (session.settings().memory) kinds_.push_back(CUPTI_ACTIVITY_KIND_MEMORY_POOL);
}

void ActivitySwitch::OnCapture(bool on) {
  const std::lock_guard lock(mutex_);
  // A call that began just inside the window has yet to reach the driver, so records stay on for a
  // moment more. The recorder leaves out those whose call it was not told of.
  const bool lingers = !on && session_.settings().api != wire::ApiDetail::kNone;
  rounds_until_off_ = lingers ? 2 : 0;
  if (!lingers) wanted_ = on;
  Apply();
}

void ActivitySwitch::Settle() {
  const std::lock_guard lock(mutex_);
  if (rounds_until_off_ == 0) return;
  if (--rounds_until_off_ == 0) wanted_ = false;
  Apply();
}

void ActivitySwitch::Suspend() {
  const std::lock_guard lock(mutex_);
  suspended_ = true;
  Apply();
}

void ActivitySwitch::Resume() {
  const std::lock_guard lock(mutex_);
  suspended_ = false;
  Apply();
}

void ActivitySwitch::OnDetached() {
  const std::lock_guard lock(mutex_);
  wanted_ = false;
  rounds_until_off_ = 0;
}

void ActivitySwitch::OnDriverReady() {
  if (!session_.settings().unified_memory) return;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back({.scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
                        .kind = kind,
                        .enable = 1});
  }
  const CUptiResult result =
      cupti_.ActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size());
  if (result != CUPTI_SUCCESS) {
    session_.Notify(wire::Severity::kWarning, "no_unified_memory",
                    fmt::format("Unified-memory migrations and faults are not recorded: CUPTI gave "
                                "{}. The rest of the trace is complete.",
                                cupti_.ResultName(result)));
    return;
  }
  Add(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void ActivitySwitch::AddPeerCopies() { Add(CUPTI_ACTIVITY_KIND_MEMCPY2); }

void ActivitySwitch::AddDecompression() {
  if (cupti_.ApiVersion() < nvidia::activity::kBatchesVersion) return;
  Add(static_cast<CUpti_ActivityKind>(nvidia::activity::Kind::kDecompression));
}

void ActivitySwitch::Add(CUpti_ActivityKind kind) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(kinds_, kind) > 0) return;
  kinds_.push_back(kind);
  if (enabled_) Enable(kind);
}

void ActivitySwitch::Apply() {
  const bool enabled = wanted_ && !suspended_;
  if (std::exchange(enabled_, enabled) == enabled) return;
  const bool may_be_busy = session_.began_late() || session_.settings().gate_moves;
  const CallGate::Closed gate(CallClass::kWork,
                              may_be_busy ? kUnseenLaunchesEndNs : CallGate::kSettleNs);
  CallGate::AwaitEndOf(CallClass::kLaunch, os::NowNs() + kLongestLaunchNs);
  if (!enabled) NoteRecordsOff();
  for (const CUpti_ActivityKind kind : kinds_) {
    if (enabled) {
      Enable(kind);
    } else {
      cupti_.ActivityDisable(kind);
    }
  }
}

void ActivitySwitch::Enable(CUpti_ActivityKind kind) {
  const CUptiResult result = cupti_.ActivityEnable(kind);
  if (result == CUPTI_SUCCESS) return;
  session_.Notify(wire::Severity::kError, "activity_refused",
                  fmt::format("CUPTI refused to record activity kind {} ({}), so those records are "
                              "missing. Run `warpglass doctor`.",
                              static_cast<int>(kind), cupti_.ResultName(result)));
}

}  // namespace wg::probe::cuda
