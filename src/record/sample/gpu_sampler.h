#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "os/clock.h"
#include "record/assemble/process_scope.h"
#include "record/memory/other_processes.h"

namespace wg::record {

// Devices are numbered as NVML lists them, so records wait this long for that list.
inline constexpr int64_t kGpuListWaitNs = 30 * os::kSecondNs;

// Lists the machine's NVIDIA GPUs and samples their state. NVML can block for seconds, so it has a
// thread of its own, which nothing ever waits for.
class GpuSampler {
 public:
  // With a period of 0 it only lists them. With `others`, it also samples their memory.
  GpuSampler(RunScope& run, int64_t period_ns, OtherProcesses* others = nullptr);
  ~GpuSampler();

  // Writes what has come in, or passes over the samples while capture is off.
  void Poll(bool capturing);
  // Ends each series with its latest sample.
  void Finish();
  // Whether the GPUs have their numbers in the trace.
  bool listed() const { return listed_; }

 private:
  struct Shared;
  struct Series {
    store::SampleRow latest;
    int64_t written_ns = 0;
  };

  void Write(size_t gpu, int64_t time_ns, const nvidia::Reading& reading);

  RunScope& run_;
  OtherProcesses* others_;
  std::shared_ptr<Shared> shared_;
  bool listed_ = false;
  std::vector<int64_t> numbers_;
  std::map<std::pair<size_t, std::string_view>, Series> series_;
};

}  // namespace wg::record
