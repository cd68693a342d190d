#include "record/sample/gpu_sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "nvidia/nvml.h"
#include "os/thread.h"

namespace wg::record {

struct GpuSampler::Shared {
  struct Sample {
    size_t gpu;
    int64_t time_ns;
    std::vector<nvidia::Reading> readings;
    std::optional<int64_t> used_bytes;  // If that stood still while the processes were listed.
    std::vector<nvidia::GpuProcess> processes;
  };

  // The GPU's total is kept only if it stood still meanwhile, so that the two figures agree.
  void ListProcesses(const nvidia::Nvml& nvml, Sample& sample) const {
    const auto used = std::ranges::find(sample.readings, "memory_used", &nvidia::Reading::name);
    if (used == sample.readings.end()) return;
    sample.processes = nvml.Processes(gpus[sample.gpu]);
    sample.used_bytes = nvml.UsedBytes(gpus[sample.gpu]);
    if (sample.used_bytes == static_cast<int64_t>(used->value)) return;
    sample.used_bytes.reset();
    sample.readings.erase(used);
  }

  void Run(int64_t period_ns, bool lists_processes) {
    const std::optional<nvidia::Nvml> nvml = nvidia::Nvml::Start(error);
    if (nvml) {
      gpus = nvml->gpus();
      driver = nvml->DriverVersion();
    }
    started = true;
    for (; nvml && period_ns != 0 && !stopped; os::SleepNs(period_ns)) {
      for (size_t gpu = 0; gpu < gpus.size() && wanted; ++gpu) {
        Sample sample{gpu, os::NowNs(), nvml->Read(gpus[gpu])};
        if (lists_processes) ListProcesses(*nvml, sample);
        const std::lock_guard lock(mutex);
        samples.push_back(std::move(sample));
      }
    }
  }

  // These three are final once `started` is set.
  std::vector<nvidia::Gpu> gpus;
  std::string driver;
  std::string error;
  std::atomic<bool> started = false;
  std::atomic<bool> stopped = false;
  std::atomic<bool> wanted = true;  // NVML takes locks of the driver, which the program may need.
  std::mutex mutex;
  std::vector<Sample> samples;
};

GpuSampler::GpuSampler(RunScope& run, int64_t period_ns, OtherProcesses* others)
    : run_(run), others_(others), shared_(std::make_shared<Shared>()) {
  if (!os::StartBackgroundThread(
          "nvml", [=, shared = shared_] { shared->Run(period_ns, others != nullptr); })) {
    shared_->error = "no thread could be started for it";
    shared_->started = true;
  }
}

GpuSampler::~GpuSampler() { shared_->stopped = true; }

void GpuSampler::Poll(bool capturing) {
  shared_->wanted = capturing;
  if (!shared_->started) return;
  if (!std::exchange(listed_, true)) {
    for (const nvidia::Gpu& gpu : shared_->gpus) {
      numbers_.push_back(run_.devices.Add(gpu, shared_->driver));
      if (numbers_.back() == gpu.index) continue;
      run_.diagnostics.Count(
          {kWarning, "gpus_renumbered",
           fmt::format("NVML listed the GPUs too late, so nvidia-smi's GPU {} is GPU {} here.",
                       gpu.index, numbers_.back())});
    }
    if (!shared_->error.empty()) {
      run_.diagnostics.Count(
          {kInfo, "no_nvml",
           fmt::format("There are no samples of GPU power, clocks or use. NVML said: "
                       "{}. Check that nvidia-smi works.",
                       shared_->error)});
    }
  }
  std::unique_lock lock(shared_->mutex);
  const std::vector<Shared::Sample> samples = std::exchange(shared_->samples, {});
  lock.unlock();
  if (!capturing) return;
  for (const auto& [gpu, time_ns, readings, used_bytes, processes] : samples) {
    for (const nvidia::Reading& reading : readings) Write(gpu, time_ns, reading);
    if (const auto bytes = used_bytes ? others_->BytesOf(*used_bytes, processes) : std::nullopt)
      Write(gpu, time_ns, {"memory_of_others", "bytes", static_cast<double>(*bytes)});
  }
}

void GpuSampler::Write(size_t gpu, int64_t time_ns, const nvidia::Reading& reading) {
  Series& series = series_[{gpu, reading.name}];
  const bool changed = reading.value != series.latest.value;
  series.latest = {reading.name, time_ns, reading.value, reading.unit, "nvml", numbers_[gpu]};
  // A steady value is repeated each second, so that any stretch of the trace has it.
  if (changed || time_ns >= series.written_ns + os::kSecondNs) {
    run_.sink.Add(series.latest);
    series.written_ns = time_ns;
  }
}

void GpuSampler::Finish() {
  for (const auto& [name, series] : series_) {
    if (series.latest.time_ns != series.written_ns) run_.sink.Add(series.latest);
  }
}

}  // namespace wg::record
