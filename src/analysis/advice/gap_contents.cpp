#include "analysis/advice/gap_contents.h"

#include <algorithm>
#include <array>
#include <map>

namespace wg::analysis::explain {
namespace {

constexpr int64_t kShortestCompilationNs = 5'000'000;

// The files and libraries of compilers, and of Python's ways to save and to load.
constexpr std::array kCompilerFiles = {"*/torch/_dynamo/convert_frame.py",
                                       "*/torch/_inductor/compile_fx.py",
                                       "*/torch/_inductor/runtime/benchmarking.py",
                                       "*/triton/compiler/*",
                                       "*/jax/_src/compiler.py",
                                       "*/jax/_src/interpreters/partial_eval.py",
                                       "*/jax/_src/interpreters/mlir.py",
                                       "*/cupy/cuda/compiler.py",
                                       "*/numba/core/compiler.py",
                                       "*/libnvrtc*",
                                       "*/libnvJitLink*",
                                       "*/libnvidia-ptxjitcompiler*"};
constexpr std::array kStorageFiles = {
    "*/torch/serialization.py", "*/numpy/lib/*npyio*", "*/safetensors/*", "*/orbax/*",
    "*/logging/__init__.py",    "*/tensorboard/*",     "*/pandas/io/*",   "*/shutil.py"};

HostDoing DoingOfFrames(const std::vector<const StackFrame*>& frames) {
  HostDoing doing = HostDoing::kOther;
  for (const StackFrame* frame : frames) {
    const auto lies_in = [&](const char* pattern) {
      return Matches(pattern, frame->python ? frame->file : frame->module);
    };
    if (std::ranges::any_of(kCompilerFiles, lies_in)) return HostDoing::kCompiling;
    if (!std::ranges::any_of(kStorageFiles, lies_in)) continue;
    const bool reads = Matches("*load*", frame->function) || Matches("*read*", frame->function);
    doing = reads ? HostDoing::kReading : HostDoing::kWriting;
  }
  return doing;
}

// Any thread's collection holds the GIL.
TimeSpans CollectionsOf(const Model& model, const Process& process) {
  std::vector<TimeSpan> spans;
  for (const auto& [thread, ranges] : process.host.ranges) {
    for (const HostActivity::Range& range : ranges) {
      if (model.Text(range.label) == "garbage collection")
        spans.push_back({range.start_ns, range.end_ns});
    }
  }
  return TimeSpans(std::move(spans));
}

// Sampled time. Saving also runs on the CPU, in the function that then waits for the disk.
struct Tally {
  double Of(HostDoing doing) const { return by_doing[static_cast<size_t>(doing)]; }

  std::array<double, 5> by_doing{};
  double total = 0;
  std::map<std::string_view, double> other_by_function, waiting_by_function;
};

GapContents::Gap Judge(const Tally& tally, std::string_view caller, int64_t gap_ns) {
  using enum HostDoing;
  const auto part = [&](double time) {
    return static_cast<int64_t>(static_cast<double>(gap_ns) * std::min(time / tally.total, 1.0));
  };
  // A compiler's own libraries do not hold all of its time, and the rest goes with them.
  if (tally.Of(kCompiling) > tally.total / 3) return {kCompiling, gap_ns};
  double waiting = tally.Of(kReading) + tally.Of(kWriting);
  if (waiting <= tally.total / 4) return {};
  for (const auto& [function, time] : tally.other_by_function) {
    if (function != caller && tally.waiting_by_function.contains(function)) waiting += time;
  }
  return {tally.Of(kReading) > tally.Of(kWriting) ? kReading : kWriting, part(waiting)};
}

}  // namespace

GapContents::GapContents(const Model& model, const FlaggedCalls& gaps, TimeSpan steady)
    : model_(model), gaps_(gaps.all().size()) {
  constexpr int64_t kSeveralSamples = 4;
  std::map<uint32_t, TimeSpans> collections;
  std::map<Key<4>, Tally> tallies;
  std::vector<const Tally*> tally_of(gaps_.size());
  for (size_t i = 0; i < gaps_.size(); ++i) {
    const FlaggedCalls::FlaggedCall& gap = gaps.all()[i];
    const Process& process = model.processes[gap.process];
    const ApiCall& call = gaps.CallOf(gap);
    if (!collections.contains(gap.process))
      collections[gap.process] = CollectionsOf(model, process);
    if (const int64_t pause_ns = collections[gap.process].Within(gap.span);
        pause_ns > gap.span.length_ns() / 4) {
      gaps_[i] = {HostDoing::kCollecting, pause_ns};
      continue;
    }
    // Code that is loaded after a long pause has just been made, as cuDNN's is for a new shape.
    if (call.kind == CallKind::kLoad && gap.span.length_ns() > kShortestCompilationNs &&
        !Matches("*Unload*", model.Text(call.name))) {
      gaps_[i] = {HostDoing::kCompiling, gap.span.length_ns(), true};
      ForEachSample(gap, [&](const HostActivity::CpuSample& sample, int64_t) {
        if (DoingOf(process.number, sample) == HostDoing::kCompiling) gaps_[i].guessed = false;
      });
      continue;
    }
    const bool is_long = gap.span.length_ns() / kSeveralSamples >= process.host.sample_interval_ns;
    // The same line may compile at first, and later only launch.
    const int64_t pool = Overlap(gap.span, steady) > 0 ? -1 : -2;
    Tally& tally = tallies[{process.number, process.calls[call.after].place, call.place,
                            is_long ? static_cast<int64_t>(i) : pool}];
    tally_of[i] = &tally;
    ForEachSample(gap, [&](const HostActivity::CpuSample& sample, int64_t time_ns) {
      const HostDoing doing = DoingOf(process.number, sample);
      const auto time = static_cast<double>(time_ns);
      tally.by_doing[static_cast<size_t>(doing)] += time;
      tally.total += time;
      (doing == HostDoing::kOther
           ? tally.other_by_function
           : tally.waiting_by_function)[model.places[sample.place].function] += time;
    });
  }
  for (size_t i = 0; i < gaps_.size(); ++i) {
    const FlaggedCalls::FlaggedCall& gap = gaps.all()[i];
    if (tally_of[i] == nullptr || tally_of[i]->total == 0) continue;
    gaps_[i] =
        Judge(*tally_of[i], model.places[gaps.CallOf(gap).place].function, gap.span.length_ns());
  }
}

void GapContents::ForEachSample(
    const FlaggedCalls::FlaggedCall& gap,
    const std::function<void(const HostActivity::CpuSample&, int64_t)>& visit) const {
  const Process& process = model_.processes[gap.process];
  const ApiCall& call = process.calls[gap.notable.call];
  // Where autograd's thread takes over, the time before is that of the thread that calls it.
  const uint32_t before = process.calls[call.after].thread;
  const uint32_t thread = std::min(before, call.thread);
  for (const auto& sample :
       process.host.SamplesAfter(process.CallerId(thread), gap.span.start_ns)) {
    if (sample.start_ns >= gap.span.end_ns) break;
    const int64_t time_ns = sample.SeenIn(gap.span, process.host.sample_interval_ns);
    if (time_ns > 0) visit(sample, time_ns);
  }
}

HostDoing GapContents::DoingOf(int64_t process, const HostActivity::CpuSample& sample) const {
  const auto [known, is_new] = by_stack_.try_emplace({process, sample.stack});
  if (is_new) known.value() = DoingOfFrames(model_.places.stacks().Frames(process, sample.stack));
  if (known->second != HostDoing::kOther) return known->second;
  return sample.writes  ? HostDoing::kWriting
         : sample.reads ? HostDoing::kReading
                        : HostDoing::kOther;
}

}  // namespace wg::analysis::explain
