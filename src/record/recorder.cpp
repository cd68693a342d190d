#include "record/recorder.h"

#include <fmt/core.h>

#include <optional>

#include "record/assemble/assembler.h"
#include "record/assemble/measurements.h"
#include "record/collector.h"
#include "record/gate.h"
#include "record/held_feed.h"
#include "record/job_watch.h"
#include "record/join/joined_job.h"
#include "record/join/remote_control.h"
#include "record/sample/counter_sampler.h"
#include "record/sample/gpu_sampler.h"
#include "record/sample/thread_sampler.h"
#include "record/saved_feed.h"
#include "record/stacks/compiled_code.h"
#include "record/stored_command.h"
#include "symbols/host/host_symbols.h"
#include "wire/harvest.h"

namespace wg::record {
namespace {

constexpr int kIdleWaitMs = 10;
constexpr size_t kBusyBytes = 2 << 20;

constexpr Problem kNoWork{kWarning, "no_gpu_work",
                          "No GPU work was seen. The program may have used no GPU, or have run in "
                          "a container, on another host or with a cleared environment, where the "
                          "probe does not reach it. `warpglass doctor` checks this machine."};
constexpr Problem kNoWorkInWindows{kWarning, "no_gpu_work",
                                   "No GPU work was seen while capture was on, if it ever was. "
                                   "Check --paused, --delay, --duration, "
                                   "--duty and --capture-range against what the program does."};

class Recorder {
 public:
  Recorder(const Options& options, os::Listener listener, os::Job job, TraceOutput& output,
           FrontEnd& front_end, JoinedJob* joined)
      : options_(options),
        job_(std::move(job)),
        output_(output),
        front_end_(front_end),
        joined_(joined),
        assembler_(output, options.settings, os::HostName()),
        feed_(StartFeed()),
        gate_(options, run()),
        collector_(std::move(listener), options.settings, feed_, run().diagnostics, job_.target,
                   options.keep_arguments),
        watch_(job_, options.linger_ns, collector_, run().diagnostics, front_end),
        remote_(job_.launcher, gate_, collector_, run(), output),
        others_(options.pid != 0),
        gpus_(run(), options.sample_period_ns(), options.memory ? &others_ : nullptr),
        counters_(run(), options.sampling),
        threads_(assembler_, options.sample_period_ns()) {
    run().symbols = &symbols_;
    run().compiled_code = &compiled_code_;
    run().keeps_last = options.keep_last_ns != 0;
    if (options.mode == Mode::kInspect)
      run().save_harvest = std::bind_front(&Recorder::SaveHarvest, this);
  }

  bool Run(std::span<const std::string> warnings) {
    output_.AddOpen(RunRow(), run_key_);
    for (const std::string& warning : warnings)
      run().diagnostics.Count({kWarning, "environment", warning});
    if (!options_.counters_refusal.empty()) ReportNoCounters(run(), options_.counters_refusal);
    if (!options_.rerun_note.empty()) {
      run().diagnostics.Count({kWarning, "needs_rerun", options_.rerun_note});
    }
    JobWatch::Verdict verdict = JobWatch::Verdict::kGoOn;
    while (verdict == JobWatch::Verdict::kGoOn) verdict = Step();
    collector_.Drain();
    collector_.Finish();
    if (verdict == JobWatch::Verdict::kFinish) {
      Finish();
    } else {
      feed_.Release();
      assembler_.Finish();
      output_.Flush(run().clock.now_ns());
    }
    remote_.OnFlushed(true);
    return verdict == JobWatch::Verdict::kFinish;
  }

 private:
  RunScope& run() { return assembler_.run(); }

  bool Numbered() const {
    return gpus_.listed() || os::NowNs() - job_.start.time_ns > kGpuListWaitNs;
  }

  Feed& StartFeed() {
    if (!options_.save_feed.empty())
      saver_.emplace(os::File::Create(options_.save_feed, options_.if_exists), assembler_);
    Feed& feed = saver_ ? static_cast<Feed&>(*saver_) : assembler_;
    feed.OnClock(job_.start);
    // The first estimate of the tick rate needs two readings some way apart.
    os::SleepNs(std::max<int64_t>(0, job_.start.time_ns + 2 * os::kMillisecondNs - os::NowNs()));
    feed.OnClock(os::ReadClocks(options_.settings.use_tsc));
    return feed;
  }

  JobWatch::Verdict Step() {
    feed_.OnClock(os::ReadClocks(options_.settings.use_tsc));
    const int64_t now_ns = run().clock.now_ns();
    for (const os::Message request : watch_.Listen()) Obey(request);
    remote_.Poll();
    if (joined_ != nullptr) joined_->Prepare(collector_, run().diagnostics);
    gate_.Update();
    collector_.SetGate(gate_.counter());
    collector_.Heartbeat();
    const bool admits = !counters_.HoldsBack();
    if (admits) collector_.Accept();
    for (const Collector::Process& process : collector_.processes()) {
      if (options_.memory && process.ring) others_.OnOwn(process.watch.pid());
    }
    gpus_.Poll(gate_.open());
    threads_.Poll(collector_.processes(), gate_.open());

    if (Numbered()) feed_.Release();
    const size_t bytes = collector_.Drain();
    if (Numbered()) counters_.Poll(&collector_);
    if (now_ns >= flush_due_ns_) {
      assembler_.Checkpoint();
      output_.Flush(now_ns);
      if (flush_due_ns_ == 0) front_end_.OnRecording(options_.path);
      front_end_.OnFlushed(options_, output_, now_ns, false);
      if (!feed_.holding()) remote_.OnFlushed(false);
      flush_due_ns_ = now_ns + kFlushPeriodNs;
      if (!options_.quiet)
        front_end_.OnProgress(
            {now_ns - job_.start.time_ns, run().work, run().calls, output_.bytes(), gate_.open()});
    }
    const JobWatch::Verdict verdict = Judge(now_ns);
    if (verdict == JobWatch::Verdict::kGoOn && bytes < kBusyBytes) {
      os::WaitForInput(admits ? collector_.descriptor() : -1, watch_.descriptor(), kIdleWaitMs);
    }
    return verdict;
  }

  JobWatch::Verdict Judge(int64_t now_ns) {
    if (joined_ == nullptr) return watch_.Judge(now_ns);
    return joined_->IsOver(collector_, run().diagnostics, now_ns) ? JobWatch::Verdict::kFinish
                                                                  : JobWatch::Verdict::kGoOn;
  }

  void Obey(os::Message request) {
    if (request == os::Message::kToggle) {
      gate_.Toggle();
      collector_.SetGate(gate_.counter());
      front_end_.Tell(gate_.enabled() ? "capture is on." : "capture is off.");
    } else if (request == os::Message::kDump) {
      collector_.Drain();
      if (feed_.holding()) feed_.Release();
      assembler_.Checkpoint();
      front_end_.Tell(
          fmt::format("saving the last stretch as {}.", output_.Dump(run().clock.now_ns())));
    }
  }

  void SaveHarvest(int64_t process, std::string_view records) {
    const wire::EnginePlan& plan = options_.settings.plan;
    try {
      os::WriteWholeFile(wire::HarvestPath(plan.folder.data(), plan.engine, process),
                         os::IfExists::kReplace, [&](os::File& file) { file.Write(records); });
    } catch (const Error& error) {
      run().diagnostics.Count({kError, "inspection_not_saved", error.what()}, process);
    }
  }

  void Finish() {
    feed_.OnClock(os::ReadClocks(options_.settings.use_tsc));
    gpus_.Poll(gate_.open());
    while (feed_.holding() && !Numbered()) {
      os::SleepNs(kIdleWaitMs * os::kMillisecondNs);
      gpus_.Poll(false);
    }
    feed_.Release();
    gpus_.Finish();
    counters_.Finish(&collector_);
    gate_.Finish();
    assembler_.EndProcesses();
    if (options_.mode == Mode::kCounters && options_.counters_refusal.empty()) {
      DescribeMeasuring(run());
    } else if (run().work == 0 && !run().diagnostics.HasErrors()) {
      const bool has_windows =
          options_.settings.gate_moves || options_.settings.trigger != wire::Trigger::kNone;
      run().diagnostics.Count(has_windows ? kNoWorkInWindows : kNoWork);
    }
    assembler_.Finish();
    store::RunRow row = RunRow();
    row.end_ns = run().clock.now_ns();
    output_.Flush(row.end_ns);
    front_end_.OnFlushed(options_, output_, row.end_ns, true);
    output_.AddFinal(row, run_key_);
    output_.Finish(row.end_ns);
  }

  store::RunRow RunRow() {
    return {.name = options_.name,
            .start_ns = job_.start.time_ns,
            .command = command_line_,
            .host = run().host,
            .source = "warpglass " WARPGLASS_VERSION,
            .exit_code = watch_.exit_code(),
            .signal = watch_.signal(),
            .arguments = ArgumentsText(options_.keep_arguments),
            .memory = options_.memory ? 1 : store::kNull};
  }

  const Options& options_;
  os::Job job_;
  const std::string command_line_ = StoredCommand(job_.command, options_.keep_arguments);
  TraceOutput& output_;
  FrontEnd& front_end_;
  JoinedJob* joined_;
  symbols::HostSymbols symbols_;
  CompiledCode compiled_code_;
  Assembler assembler_;
  std::optional<FeedSaver> saver_;
  HeldFeed feed_;
  Gate gate_;
  Collector collector_;
  JobWatch watch_;
  RemoteControl remote_;
  OtherProcesses others_;
  GpuSampler gpus_;
  CounterSampler counters_;
  ThreadSampler threads_;
  uint64_t run_key_ = 0;
  int64_t flush_due_ns_ = 0;
};

}  // namespace

bool Record(const Options& options, os::Listener listener, os::Job job,
            std::span<const std::string> warnings, TraceOutput& output, FrontEnd& front_end,
            JoinedJob* joined) {
  return Recorder(options, std::move(listener), std::move(job), output, front_end, joined)
      .Run(warnings);
}

}  // namespace wg::record
