#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>

#include "nvidia/nvml.h"

namespace wg::record {

// How much of a GPU's memory is not the job's. In a container, NVML may list the job's processes
// under the host's ids. Then only the time before the job's first use of a GPU tells.
class OtherProcesses {
 public:
  explicit OtherProcesses(bool job_was_running) : job_was_running_(job_was_running) {}

  // For each process that has loaded the probe, which comes before its use of a GPU.
  void OnOwn(int64_t pid) { own_pids_.insert(pid); }

  std::optional<int64_t> BytesOf(int64_t used_bytes, std::span<const nvidia::GpuProcess> listed) {
    for (const nvidia::GpuProcess& process : listed) {
      if (!own_pids_.contains(process.pid)) continue;
      if (process.memory_bytes < 0) return std::nullopt;
      used_bytes -= process.memory_bytes;
      ids_agree_ = true;
    }
    if (!ids_agree_ && (job_was_running_ || !own_pids_.empty())) return std::nullopt;
    return std::max<int64_t>(used_bytes, 0);
  }

 private:
  bool job_was_running_;
  bool ids_agree_ = false;
  std::set<int64_t> own_pids_;
};

}  // namespace wg::record
