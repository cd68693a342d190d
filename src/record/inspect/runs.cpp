#include "record/inspect/runs.h"

#include <bit>
#include <filesystem>

#include "os/staged_file.h"
#include "record/inspect/join.h"
#include "record/launch/chips.h"
#include "record/launch/recording.h"
#include "store/writer.h"

namespace wg::record {
namespace {

InspectRequest RequestFor(const RecordConfig& config) {
  // Over a whole run, CUPTI has to decode samples as fast as they come. A chosen launch waits for
  // it.
  constexpr int64_t kWholeRunCycles = 65'536, kChosenLaunchCycles = 4096;
  InspectRequest request{.mode = config.inspect_mode,
                         .with_source = !config.no_source,
                         .source_folders = config.source_folders};
  if (!config.kernels.empty()) {
    request.choices = wire::ParseLaunchChoices(config.kernels);
    request.most_kernels = UINT64_MAX;
    request.most_launches = 100;
  }
  if (config.top != kAutomatic) request.most_kernels = config.top;
  if (config.max_launches != kAutomatic) request.most_launches = config.max_launches;
  const int64_t usual_cycles = request.by_number() ? kChosenLaunchCycles : kWholeRunCycles;
  request.sample_interval_log2 =
      std::countr_zero<uint64_t>(OrUsual(config.sample_cycles, usual_cycles));
  return request;
}

class Inspector {
 public:
  Inspector(const Options& options, const InspectRequest& request, std::string folder,
            FrontEnd& front_end)
      : options_(options), request_(request), folder_(std::move(folder)), front_end_(front_end) {}

  Outcome Run() {
    if (samples() && options_.rerun && !replays()) {
      front_end_.Tell(
          "the command will run twice: to sample its kernels, then to count their instructions.\n"
          "  It must do the same work each time.");
    }
    if (samples()) {
      const auto choices = request_.by_number() ? request_.choices : Choices();
      if (!RunPass(wire::Engine::kPcSampling, choices, sampled_)) return {status_};
    }
    const Choices choices = ChoicesToCount(request_, sampled_ ? &*sampled_ : nullptr);
    if (!sampled_ || (options_.rerun && WorthCounting(choices))) {
      if (!RunPass(wire::Engine::kSassMetrics, choices, counted_)) return {status_};
    }
    Join();
    return {status_, options_.path, true, WhatARerunAdds()};
  }

 private:
  using Choices = std::vector<wire::LaunchChoice>;

  bool replays() const { return !options_.from_raw.empty(); }
  // One run either samples or counts. Counts alone are enough if the user has named the kernels.
  bool samples() const {
    return request_.mode != "instcount" || (options_.rerun && request_.choices.empty());
  }

  bool WorthCounting(const Choices& choices) const {
    if (status_ <= kKilled && !choices.empty()) {
      if (!options_.quiet) front_end_.Tell("run 2 of 2: counting instructions.");
      return true;
    }
    front_end_.Tell(status_ > kKilled
                        ? "the command was killed, so it is not run again, and there are no counts."
                        : "no launch can be counted, so the command is not run again.");
    return false;
  }

  // The first run writes the trace itself, so that its timeline is there whatever comes after.
  // False if the run's trace has ended up elsewhere.
  bool RunPass(wire::Engine engine, const Choices& choices, std::optional<PassResult>& result) {
    const std::string kept =
        folder_ + (engine == wire::Engine::kPcSampling ? "/sampled.wg" : "/counted.wg");
    Options options = options_;
    options.quiet = true;
    if (sampled_ || replays()) options.path = kept;
    if (!replays()) {
      wire::EnginePlan& plan = options.settings.plan;
      plan.engine = engine;
      plan.most = request_.most_launches;
      plan.sample_interval_log2 = request_.sample_interval_log2;
      plan.counts_memory = request_.mode.empty() || request_.mode == "memlatency";
      SetText(plan.folder, folder_, "TMPDIR");
      SetText(plan.choices, wire::FormatLaunchChoices(choices), "--kernels");
      const Outcome outcome = RecordCommand(options, front_end_);
      if (status_ == 0) status_ = outcome.status;
      if (outcome.path != options.path) return false;
      if (!options.save_raw.empty() && options.path != kept)
        std::filesystem::copy_file(options.path, kept);
    }
    result = PassResult::Read(options.path, folder_, engine, request_, notes_);
    return true;
  }

  void Join() {
    const std::filesystem::path path = options_.path;
    // The first run's trace is still open, but the second run may have cleared its folder.
    if (std::error_code reported_later; !replays() && !exists(path, reported_later)) {
      front_end_.Tell(
          fmt::format("the trace vanished while the command ran again: {} was deleted or moved.\n"
                      "  It is saved there again.",
                      options_.path));
      create_directories(path.parent_path(), reported_later);
    }
    os::StagedFile joined(path);
    store::Writer writer(joined.file().Duplicate());
    JoinInspection(request_, folder_, sampled_ ? &*sampled_ : nullptr,
                   counted_ ? &*counted_ : nullptr, notes_, writer);
    writer.Finish();
    joined.Publish(replays() ? options_.if_exists : os::IfExists::kReplace);
  }

  std::string WhatARerunAdds() const {
    if (options_.rerun || (!sampled_ && !request_.choices.empty())) return "";
    if (sampled_) {
      return "the command ran once, to be sampled. With --rerun it runs a second time, and writes "
             "its\n"
             "  outputs again, to add instruction counts, divergence, sectors and bank conflicts.";
    }
    return "the command ran once, so each kernel's first launches were counted. With --rerun it "
           "runs\n"
           "  twice, and writes its outputs again, to rank the kernels by time and add a timeline.";
  }

  const Options& options_;
  const InspectRequest& request_;
  const std::string folder_;
  FrontEnd& front_end_;
  InspectionNotes notes_;
  std::optional<PassResult> sampled_, counted_;
  int status_ = 0;
};

}  // namespace

Outcome RunInspection(Options options, FrontEnd& front_end) {
  const InspectRequest request = RequestFor(options);
  SetText(options.settings.plan.choices, wire::FormatLaunchChoices(request.choices),
          "--kernels");  // Too many are refused before any run.
  if (std::error_code absent; std::filesystem::is_other(options.path, absent)) {
    throw UsageError("inspect reads its trace back, so -o takes a file, not a pipe or device.");
  }
  if (!options.from_raw.empty())
    return Inspector(options, request, options.from_raw, front_end).Run();
  PrepareToLaunch(options, front_end);
  options.counters_refusal = Chips::Find(nvidia::Engine::kExact).refusal;
  if (!options.counters_refusal.empty()) {
    front_end.Tell(
        fmt::format("inspecting takes hardware counters, and there are none: {}\n  The command "
                    "is traced without them.",
                    options.counters_refusal));
    return RecordCommand(options, front_end);
  }
  if (options.save_raw.empty())
    return Inspector(options, request, os::TemporaryFolder().path(), front_end).Run();
  std::filesystem::create_directories(options.save_raw);
  return Inspector(options, request, std::filesystem::absolute(options.save_raw), front_end).Run();
}

}  // namespace wg::record
