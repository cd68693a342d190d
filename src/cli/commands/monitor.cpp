#include "record/monitor.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "analysis/summary/summary.h"
#include "cli/commands/commands.h"
#include "cli/counter_options.h"
#include "cli/monitor_display.h"
#include "cli/output.h"
#include "cli/record_options.h"
#include "cli/recording.h"
#include "nvidia/nvml.h"
#include "os/process_info.h"
#include "record/stored_command.h"

namespace wg::cli {
namespace {

constexpr int64_t kLongestStartNs = 10 * os::kSecondNs;

volatile std::sig_atomic_t interrupted = 0;

// The GPUs on which that process or its descendants compute; none if `pid` is 0.
std::vector<nvidia::Gpu> GpusOf(pid_t pid) {
  std::string error = "it is not installed";
  const auto nvml = nvidia::Nvml::Start(error);
  if (!nvml) {
    throw Error(
        "there is no GPU to monitor: NVIDIA's driver does not answer ({}).\n  Check that "
        "nvidia-smi works.",
        error);
  }
  std::vector<nvidia::Gpu> used;
  if (pid == 0) return used;
  std::vector<pid_t> family{pid};
  for (size_t i = 0; i < family.size(); ++i) {
    std::ranges::copy(os::ChildrenOf(family[i]), std::back_inserter(family));
  }
  for (const nvidia::Gpu& gpu : nvml->gpus()) {
    const std::vector<int64_t> users = nvml->Processes(gpu);
    if (std::ranges::find_first_of(users, family) != users.end()) used.push_back(gpu);
  }
  if (used.empty()) Tell(fmt::format("no GPU lists process {}, so all are watched.", pid));
  return used;
}

}  // namespace

int Monitor(Words words) {
  Arguments arguments("monitor", "Shows and records the GPUs' counters, whoever uses them.");
  record::Options options;
  int64_t pid = 0;
  bool quiet = false;
  TraceFileOptions file(arguments);
  arguments.Count("--pid", pid, "Watch the GPUs of this process, until it ends");
  arguments.Duration("--duration", options.duration_ns, "Stop after this long, not at Ctrl-C");
  SamplingOptions sampling(arguments, 10 * os::kMillisecondNs);
  arguments.Flag("-q,--quiet", quiet, "Print no figures");
  arguments.Parse(words);
  options.sampling = sampling.Resolve();
  file.Resolve("monitor", getpid(), options);

  std::optional<os::ProcessWatch> watched;
  if (pid != 0) {
    if (pid > INT32_MAX || !os::StatusOfProcess(static_cast<pid_t>(pid))) {
      throw Error("there is no process {}.", pid);
    }
    watched.emplace(static_cast<pid_t>(pid));
  }
  std::set<int64_t> devices;
  for (const nvidia::Gpu& gpu : GpusOf(static_cast<pid_t>(pid))) {
    options.sampling.uuids.push_back(gpu.uuid);
    devices.insert(gpu.index);
  }
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    std::signal(signal, [](int) { interrupted = 1; });
  }

  MonitorDisplay display(devices);
  const auto output = record::TraceOutput::Create(options, display);
  const int64_t asked_ns = os::NowNs();
  int64_t start_ns = 0;
  int64_t shown_ns = 0;
  const auto go_on = [&] {
    const int64_t now_ns = os::NowNs();
    if (start_ns == 0 && (display.started() || now_ns > asked_ns + kLongestStartNs))
      start_ns = now_ns;
    const int64_t elapsed_ns = start_ns == 0 ? 0 : now_ns - start_ns;
    if (!quiet && elapsed_ns >= shown_ns + os::kSecondNs) {
      shown_ns = elapsed_ns - elapsed_ns % os::kSecondNs;
      display.Show(shown_ns);
    }
    return interrupted == 0 && !(watched && watched->Ended()) &&
           (options.duration_ns == 0 || elapsed_ns < options.duration_ns);
  };
  record::Monitor(options,
                  watched ? record::StoredCommandOf(watched->pid(), options.keep_arguments) : "",
                  *output, go_on);
  const std::string path = SettleTrace(*output);
  if (path.empty()) _exit(1);
  if (!quiet) PrintSummary(analysis::ShortSummary(display.totals()), path, " --view samples");
  _exit(0);  // No destructors: NVML's thread may still be inside the driver.
}

}  // namespace wg::cli
