#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>

#include "analysis/inspect/summary.h"
#include "cli/commands/commands.h"
#include "cli/counter_options.h"
#include "cli/output.h"
#include "cli/record_options.h"
#include "cli/recording.h"
#include "cli/rerun.h"
#include "cli/unrecorded.h"
#include "os/staged_file.h"
#include "record/inspect/join.h"
#include "record/launch/launcher.h"
#include "store/writer.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kShortestInterval = 32, kLongestInterval = int64_t{1} << 31;
constexpr uint64_t kMostChosenLaunches = 100;
// Over a whole run, CUPTI has to decode samples as fast as they come. A chosen launch waits for it.
constexpr int64_t kWholeRunInterval = 65'536, kChosenLaunchInterval = 4096;

struct InspectCall {
  // One run either samples or counts. Counts alone are enough if the user has named the kernels.
  bool samples() const { return request.mode != "instcount" || (rerun && request.choices.empty()); }
  bool counts() const { return rerun || !samples(); }

  record::InspectRequest request;
  record::Options options;
  std::vector<std::string> command;
  bool rerun = false;
  bool quiet = false;
  std::string save_raw, from_raw;
};

InspectCall ParseInspect(Words words) {
  Arguments arguments("inspect", "Runs a command and finds the costly lines inside its kernels.");
  InspectCall call;
  record::InspectRequest& request = call.request;
  TraceFileOptions file(arguments);
  std::string kernels;
  int64_t top = -1, most = -1, interval = -1;
  bool no_source = false, once = false;
  arguments.Choice("--mode", {"bblatency", "memlatency", "instcount"}, request.mode,
                   "Basic blocks, memory instructions or counts (default: all three)");
  arguments.Text("--kernels", "NAME[:START:STEP:STOP],...", kernels,
                 "Inspect these kernels or launches (default: the hottest kernels)");
  arguments.Count("--top", top, "Take the N hottest kernels (default: 10, or all of --kernels)");
  arguments.Count("--max-launches", most,
                  "Count N launches of a kernel at most (default: 10, or 100 with --kernels)");
  arguments.Count("--sample-cycles", interval,
                  "Between samples, a power of two (default: 65536; 4096 with launch numbers)");
  arguments.Flag("--rerun", call.rerun, "Run the command a second time, to count instructions");
  arguments.Flag("--once", once, "Run the command only once (the default)");
  arguments.Flag("--assume-no-peers", call.options.settings.counters.assume_no_peers,
                 kAssumeNoPeersHelp);
  arguments.Flag("--no-source", no_source, "Keep source text out of the trace");
  arguments.List("--source-dir", "DIR", request.source_folders, "Look for source files here first");
  arguments.Flag("-q,--quiet", call.quiet, "Print no results");
  arguments.Text("--save-raw", "DIR", call.save_raw, "Also save the probes' output, for tests");
  arguments.Hidden();
  arguments.Text("--from-raw", "DIR", call.from_raw, "Take such output, and run nothing");
  arguments.Hidden();
  arguments.Footer(
      "The command follows --, as in:\n"
      "  warpglass inspect --mode memlatency --kernels 'gemm*:1:10:50' -- ./app");
  const auto dashes = std::ranges::find(words, "--");
  arguments.Parse({words.begin(), dashes});
  if (words.end() - dashes < 2) {
    throw UsageError("no command was given.\n  Try: warpglass inspect -- ./app");
  }
  call.command.assign(dashes + 1, words.end());
  if (top == 0 || most == 0) throw UsageError("--top and --max-launches take 1 or more.");
  if (!kernels.empty()) {
    request.choices = wire::ParseLaunchChoices(kernels);
    request.most_kernels = UINT64_MAX;
    request.most_launches = kMostChosenLaunches;
  }
  if (interval < 0) interval = request.by_number() ? kChosenLaunchInterval : kWholeRunInterval;
  const auto cycles = static_cast<uint64_t>(interval);
  if (interval < kShortestInterval || interval > kLongestInterval || !std::has_single_bit(cycles)) {
    throw UsageError("--sample-cycles takes a power of two from {} to {}.", kShortestInterval,
                     kLongestInterval);
  }
  request.sample_interval_log2 = std::countr_zero(cycles);
  if (top > 0) request.most_kernels = top;
  if (most > 0) request.most_launches = most;
  request.with_source = !no_source;
  if (once && call.rerun) throw UsageError("--once cannot go with --rerun.");
  file.Resolve(call.command[0], getpid(), call.options);
  if (std::error_code absent; fs::is_other(call.options.path, absent)) {
    throw UsageError("inspect reads its trace back, so -o takes a file, not a pipe or device.");
  }
  call.options.settings.use_tsc = os::HasStableTsc();
  return call;
}

class Inspector {
 public:
  Inspector(const InspectCall& call, std::string folder)
      : call_(call), folder_(std::move(folder)) {}

  int Run() {
    if (call_.samples()) sampled_ = RunPass(record::PlanSampling(call_.request));
    const auto plan = record::PlanCounting(call_.request, sampled_ ? &*sampled_ : nullptr);
    if (call_.counts() && WorthCounting(plan)) counted_ = RunPass(plan);

    if (call_.from_raw.empty()) MakeRoomAgain(call_.options.path);
    os::StagedFile joined(call_.options.path);
    store::Writer writer(joined.file().Duplicate());
    record::JoinInspection(call_.request, folder_, sampled_ ? &*sampled_ : nullptr,
                           counted_ ? &*counted_ : nullptr, notes_, writer);
    writer.Finish();
    joined.Publish(call_.from_raw.empty() ? os::IfExists::kReplace : call_.options.if_exists);
    return status_;
  }

 private:
  bool WorthCounting(const wire::InspectPlan& plan) const {
    if (!sampled_) return true;
    if (status_ <= kKilled && !plan.choices.empty()) {
      if (!call_.quiet) Tell("run 2 of 2: counting instructions.");
      return true;
    }
    Tell(status_ > kKilled
             ? "the command was killed, so it is not run again, and there are no counts."
             : "no launch can be counted, so the command is not run again.");
    return false;
  }

  // The first run writes the trace itself, so that its timeline is there whatever comes after.
  record::PassResult RunPass(const wire::InspectPlan& plan) {
    const std::string kept =
        folder_ + (plan.pass == wire::Pass::kSample ? "/sampled.wg" : "/counted.wg");
    record::Options options = call_.options;
    if (sampled_ || !call_.from_raw.empty()) options.path = kept;
    if (call_.from_raw.empty()) {
      os::File::Create(wire::PlanPath(folder_), os::IfExists::kReplace).Write(wire::Encode(plan));
      const int status = RecordRun(options, call_.command, true);
      if (status_ == 0) status_ = status;
      if (!call_.save_raw.empty() && options.path != kept) fs::copy_file(options.path, kept);
    }
    return record::PassResult::Read(options.path, folder_, plan.pass, call_.request, notes_);
  }

  const InspectCall& call_;
  const std::string folder_;
  record::InspectionNotes notes_;
  std::optional<record::PassResult> sampled_, counted_;
  int status_ = 0;
};

void TellWhatARerunAdds(const InspectCall& call) {
  if (call.samples()) {
    Tell(
        "the command ran once, to be sampled. With --rerun it runs a second time, and writes its\n"
        "  outputs again, to add instruction counts, divergence, sectors and bank conflicts.");
  } else if (call.request.choices.empty()) {
    Tell(
        "the command ran once, so each kernel's first launches were counted. With --rerun it runs\n"
        "  twice, and writes its outputs again, to rank the kernels by time and add a timeline.");
  }
}

int InspectAnew(const InspectCall& call) {
  if (call.samples() && call.counts()) {
    Tell(
        "the command will run twice: to sample its kernels, then to count their instructions.\n"
        "  It must do the same work each time.");
  }
  const CarryFolder carry;
  if (!call.save_raw.empty()) fs::create_directories(call.save_raw);
  const std::string folder =
      call.save_raw.empty() ? carry.path : fs::absolute(call.save_raw).string();
  setenv(wire::kInspectVariable, folder.c_str(), 1);
  return Inspector(call, folder).Run();
}

}  // namespace

int Inspect(Words words) {
  InspectCall call = ParseInspect(words);
  try {
    if (call.from_raw.empty()) {
      record::CheckCommand(call.command[0]);
      RunUnrecordedIfLimited(call.command, call.options, true);
      call.options.counters_refusal = Chips::Find(nvidia::Engine::kExact).refusal;
    }
    if (const std::string& refusal = call.options.counters_refusal; !refusal.empty()) {
      Tell(
          fmt::format("inspecting takes hardware counters, and there are none: {}\n  The command "
                      "is traced without them.",
                      refusal));
      return RecordRun(call.options, call.command, call.quiet);
    }
    const int status =
        call.from_raw.empty() ? InspectAnew(call) : Inspector(call, call.from_raw).Run();
    if (!call.quiet) {
      PrintSummary(analysis::InspectionSummary(store::Trace::Open(call.options.path)),
                   call.options.path, " --view source");
      if (!call.rerun) TellWhatARerunAdds(call);
    }
    return status;
  } catch (const record::CommandError& error) {
    Tell(error.what());
    return error.status();
  }
}

}  // namespace wg::cli
