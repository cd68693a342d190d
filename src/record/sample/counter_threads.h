// The threads that sample hardware counters: one for each GPU, since CUPTI takes about 100 µs to
// decode and evaluate a sample, and one that asks NVML who uses the GPUs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "nvidia/counters/pm_sampler.h"
#include "nvidia/nvml.h"
#include "record/options.h"

namespace wg::record {

class CounterThreads : public std::enable_shared_from_this<CounterThreads> {
 public:
  // It comes before the GPU's samples, and again if its metrics or interval have to change.
  struct Started {
    nvidia::CounterGpu gpu;
    std::vector<nvidia::Metric> metrics;
    int64_t interval_ns;
    std::vector<std::string> left_out;
  };
  struct Sampled {
    size_t ordinal;
    nvidia::PmBatch batch;
    int64_t wall_lead_ns;
  };
  struct Listed {
    size_t ordinal;
    int64_t time_ns;
    std::vector<nvidia::GpuProcess> processes;
  };
  struct Dropped {
    size_t ordinal;
    std::string metrics;
  };
  struct Failed {
    std::string why;
  };
  using Event = std::variant<Started, Sampled, Listed, Dropped, Failed>;

  explicit CounterThreads(CounterSampling options) : options_(std::move(options)) {}

  void Start();
  std::vector<Event> TakeEvents();
  // They then read what the GPUs still hold, and end.
  void Stop();

  // Every GPU samples, or has failed to.
  bool started() const { return starting_ == 0; }
  bool ended() const { return running_ == 0; }

 private:
  using OnStart = std::function<void()>;
  enum class Ending : uint8_t { kStopped, kTooFast, kIncomplete };

  void Spawn(const std::function<void(const OnStart&)>& body);
  void StartGpus();
  void ListUsers(const std::vector<nvidia::CounterGpu>& gpus);
  void Sample(const nvidia::CounterApi& api, const nvidia::CounterGpu& gpu,
              const OnStart& on_start);
  Ending Read(nvidia::PmSampler& sampler, size_t ordinal, const OnStart& on_start);
  // False once they are to stop.
  bool Pause(int64_t duration_ns);
  void Post(Event event);

  const CounterSampling options_;
  bool has_peers_ = false;  // Other GPUs, seen or hidden, that NVLink could lead to.
  std::atomic<int> starting_ = 0;
  std::atomic<int> running_ = 0;
  std::mutex setup_mutex_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopped_ = false;
  std::vector<Event> events_;
};

}  // namespace wg::record
