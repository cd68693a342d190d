#include "probe/cuda/inspect/gpu_inspector.h"

#include <array>
#include <chrono>

#include "probe/cuda/driver_calls.h"

namespace wg::probe::cuda {
namespace {

constexpr std::array kMetrics{
    wire::kExecutions,   wire::kThreadExecutions, wire::kEnabledExecutions, wire::kGlobalSectors,
    wire::kIdealSectors, wire::kLocalSectors,     wire::kWavefronts,        wire::kIdealWavefronts};
constexpr size_t kMetricsWithoutMemory = 3;
constexpr std::chrono::seconds kLongestWait{2};

// False if a kernel has faulted. The program's own next call will tell it so.
bool WaitForContext() { return CallDriver("cuCtxSynchronize") == CUDA_SUCCESS; }

}  // namespace

template <class Body>
void GpuInspector::Attempt(Body body) {
  if (failed_) return;
  try {
    body();
  } catch (const nvidia::CounterError& error) {
    failed_ = true;
    session_.Notify(
        wire::Severity::kError, "no_inspection",
        fmt::format("No {} from GPU {}: {}", counts() ? "instruction counts" : "PC samples",
                    device_, error.what()));
  }
}

bool GpuInspector::Adopt(void* context) {
  if (context_ == nullptr && !failed_) {
    const std::lock_guard lock(mutex_);
    Attempt([&] {
      if (context_ != nullptr) return;
      const uint64_t start_ticks = session_.Ticks();
      api_.Call(nvidia::abi::ProfilerInitialize{});
      sampler_ = new nvidia::PcSampler(api_, context, plan_.sample_interval_log2, on_request());
      context_ = context;
      if (counts() && !counter_) {
        counter_.emplace(api_, device_,
                         std::span(kMetrics).first(plan_.counts_memory ? kMetrics.size()
                                                                       : kMetricsWithoutMemory));
      }
      session_.Definitions()->Write(
          wire::StartUp{.start_ticks = start_ticks, .end_ticks = session_.Ticks()});
    });
  }
  if (failed_) return false;
  if (context_ == context) return true;
  session_.Notify(wire::Severity::kWarning, "context_not_inspected",
                  "CUPTI inspects one context on a GPU, the first to launch a kernel. These "
                  "launches were in others, and have no samples or counts.");
  return false;
}

void GpuInspector::Begin() {
  WaitForContext();
  const std::lock_guard lock(mutex_);
  if (context_ == nullptr) return;
  Attempt([&] { counts() ? counter_->Enable(context_) : sampler_->Start(); });
}

void GpuInspector::End(const Harvester::Launch& launch, bool launched) {
  const bool ran = WaitForContext() && launched;
  const std::lock_guard lock(mutex_);
  if (context_ == nullptr) return;
  Attempt([&] {
    if (ran) harvester_.OnChosen(launch);
    if (!counts()) {
      sampler_->Stop();
      return GatherSamples(&launch, false);
    }
    const auto flush = [&](const nvidia::TakeCount& take) { counter_->Flush(context_, take); };
    if (ran && !harvester_.Gather(&launch, flush)) {
      session_.Notify(
          wire::Severity::kWarning, "launch_not_counted",
          fmt::format("CUPTI gave no instruction counts for these launches of {}.", launch.symbol));
    }
    counter_->Disable(context_);
  });
}

void GpuInspector::Drain() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || context_ == nullptr || on_request()) return;
  const InContext current(context_);
  Attempt([&] { GatherSamples(nullptr, false); });
}

void GpuInspector::Release(void* context) {
  const std::unique_lock lock(mutex_, kLongestWait);
  if (!lock || context_ == nullptr || (context != nullptr && context != context_)) return;
  const InContext current(context_);
  Attempt([&] {
    GatherSamples(nullptr, true);
    delete std::exchange(sampler_, nullptr);
  });
  context_ = nullptr;
  if (context == nullptr) failed_ = true;  // The process is ending.
}

void GpuInspector::GatherSamples(const Harvester::Launch* launch, bool last) {
  const auto produce = [&](const nvidia::TakeCount& take) {
    last ? sampler_->Finish(take) : sampler_->Drain(take);
  };
  harvester_.Gather(launch, produce);
  const nvidia::PcSampler::Losses losses = sampler_->TakeLosses();
  if (losses.samples > 0) {
    session_.Notify(wire::Severity::kWarning, "pc_samples_dropped",
                    "The GPU dropped these PC samples. Raise --sample-cycles.", losses.samples);
  }
  if (losses.overflow) {
    session_.Notify(wire::Severity::kError, "pc_samples_dropped",
                    "A buffer of PC samples was full, so some are missing. Raise --sample-cycles.");
  }
}

}  // namespace wg::probe::cuda
