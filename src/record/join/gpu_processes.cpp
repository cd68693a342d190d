#include "record/join/gpu_processes.h"

#include <algorithm>

#include "os/attach/mappings.h"
#include "os/process_info.h"

namespace wg::record {
namespace {

// The driver's threads are named cuda-EvtHandlr and cuda000... A worker that was forked to load
// data has the driver's library, but not those.
bool HasStartedCuda(pid_t pid) {
  return std::ranges::any_of(os::ThreadsOf(pid), [&](pid_t thread) {
    const auto status = os::StatusOfThread(pid, thread);
    return status && (status->name.starts_with("cuda-Evt") || status->name.starts_with("cuda0"));
  });
}

bool HasProbe(pid_t pid) {
  return std::ranges::any_of(os::MappedFilesOf(pid), [](const std::string& path) {
    return path.ends_with("/libwarpglass_core.so");
  });
}

// A recorder starts CUDA to read counters.
bool IsOurs(pid_t pid) {
  const auto status = os::StatusOfProcess(pid);
  return pid == os::ProcessId() || !status || status->name == "wg-recorder";
}

}  // namespace

std::vector<pid_t> GpuProcessesOf(pid_t root) {
  std::vector<pid_t> processes = os::DescendantsOf(root);
  processes.insert(processes.begin(), root);
  std::erase_if(processes,
                [](pid_t pid) { return IsOurs(pid) || !(HasStartedCuda(pid) || HasProbe(pid)); });
  return processes;
}

}  // namespace wg::record
