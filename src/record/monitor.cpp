#include "record/monitor.h"

#include <algorithm>
#include <csignal>

#include "os/process_info.h"
#include "record/assemble/assembler.h"
#include "record/sample/counter_sampler.h"
#include "record/sample/gpu_sampler.h"
#include "record/stored_command.h"
#include "record/trace_output.h"

namespace wg::record {
namespace {

constexpr int64_t kStepNs = 10 * os::kMillisecondNs;
constexpr int64_t kLongestStartNs = 10 * os::kSecondNs;

volatile std::sig_atomic_t interrupted = 0;

// The GPUs on which that process or its descendants compute; none if `pid` is 0.
std::vector<nvidia::Gpu> GpusOf(pid_t pid, FrontEnd& front_end) {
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
    const std::vector<nvidia::GpuProcess> users = nvml->Processes(gpu);
    if (std::ranges::find_first_of(users, family, {}, &nvidia::GpuProcess::pid) != users.end())
      used.push_back(gpu);
  }
  if (used.empty())
    front_end.Tell(fmt::format("no GPU lists process {}, so all are watched.", pid));
  return used;
}

// Passes rows on, and notes when counters have begun to come, or are known not to.
struct StartWatch final : store::RowSink {
  explicit StartWatch(store::RowSink& to) : next(to) {}

  void Write(store::TableId table, const void* row, store::Revision revision) override {
    using enum store::TableId;
    started |=
        (table == samples && static_cast<const store::SampleRow*>(row)->source == "counters") ||
        (table == diagnostics &&
         static_cast<const store::DiagnosticRow*>(row)->code == "no_counters");
    next.Write(table, row, revision);
  }

  store::RowSink& next;
  bool started = false;
};

// `go_on` is asked many times a second.
void SampleWhile(const Options& options, const std::string& command, TraceOutput& output,
                 const std::function<bool()>& go_on) {
  Assembler assembler(output, options.settings, os::HostName());
  RunScope& run = assembler.run();
  const auto tick = [&] {
    assembler.OnClock(os::ReadClocks(false));
    return run.clock.now_ns();
  };
  store::RunRow row{.name = options.name,
                    .start_ns = tick(),
                    .command = command,
                    .host = run.host,
                    .source = "warpglass " WARPGLASS_VERSION,
                    .arguments = ArgumentsText(options.keep_arguments)};
  uint64_t key = 0;
  output.AddOpen(row, key);
  GpuSampler gpus(run, options.sample_period_ns());
  CounterSampler counters(run, options.sampling);
  int64_t flush_due_ns = 0;
  do {
    os::SleepNs(kStepNs);
    const int64_t now_ns = tick();
    gpus.Poll(true);
    if (gpus.listed() || now_ns > row.start_ns + kGpuListWaitNs) counters.Poll(nullptr);
    if (now_ns < flush_due_ns) continue;
    flush_due_ns = now_ns + kFlushPeriodNs;
    assembler.Checkpoint();
    output.Flush(now_ns);
  } while (go_on());
  gpus.Finish();
  counters.Finish(nullptr);
  assembler.Finish();
  row.end_ns = tick();
  output.AddFinal(row, key);
  output.Finish(row.end_ns);
}

}  // namespace

Outcome Monitor(Options options, FrontEnd& front_end) {
  const auto pid = static_cast<pid_t>(options.pid);
  std::optional<os::ProcessWatch> watched;
  if (options.pid != 0) {
    if (pid != options.pid || !os::StatusOfProcess(pid))
      throw Error("there is no process {}.", options.pid);
    watched.emplace(pid);
  }
  std::set<int64_t> devices;
  for (const nvidia::Gpu& gpu : GpusOf(pid, front_end)) {
    options.sampling.uuids.push_back(gpu.uuid);
    devices.insert(gpu.index);
  }
  front_end.OnGpusChosen(devices);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    std::signal(signal, [](int) { interrupted = 1; });
  }

  StartWatch counters(front_end);
  const auto output = TraceOutput::Create(options, counters);
  const int64_t asked_ns = os::NowNs();
  int64_t start_ns = 0;
  SampleWhile(options, watched ? StoredCommandOf(pid, options.keep_arguments) : "", *output, [&] {
    const int64_t now_ns = os::NowNs();
    if (start_ns == 0 && (counters.started || now_ns > asked_ns + kLongestStartNs))
      start_ns = now_ns;
    const int64_t elapsed_ns = start_ns == 0 ? 0 : now_ns - start_ns;
    if (!options.quiet) front_end.OnProgress({elapsed_ns});
    return interrupted == 0 && !(watched && watched->Ended()) &&
           (options.duration_ns == 0 || elapsed_ns < options.duration_ns);
  });
  const TraceFile::Whereabouts trace = output->trace_file().Settle();
  if (!trace.news.empty()) front_end.Tell(trace.news);
  return {trace.path.empty() ? 1 : 0, trace.path};
}

}  // namespace wg::record
