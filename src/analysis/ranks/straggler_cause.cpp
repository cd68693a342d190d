#include "analysis/ranks/straggler_cause.h"

#include <fmt/core.h>

#include "analysis/advice/gap_contents.h"
#include "analysis/explain/words.h"

namespace wg::analysis::explain {
namespace {

bool IsInLoader(const Model& model, int64_t process, int64_t stack) {
  return std::ranges::any_of(
      model.places.stacks().Frames(process, stack),
      [](const StackFrame* frame) { return Matches("*/torch/utils/data/*", frame->file); });
}

StragglerCause CauseOnHost(const AdviceContext& context, const Excess& excess) {
  const Model& model = context.model;
  FlaggedCalls gaps(model);
  for (const auto& [number, index] : excess.gaps) {
    const Process& process = model.processes[number];
    const auto notable =
        std::ranges::lower_bound(process.notable_calls, index, {}, &NotableCall::call);
    const ApiCall& call = process.calls[index];
    if (notable != process.notable_calls.end() && notable->call == index)
      gaps.Add(number, *notable, excess.place,
               {call.start_ns - process.GapBefore(call), call.start_ns});
  }
  const GapContents contents(model, gaps, context.steady);
  std::map<HostDoing, int64_t> doing_ns;
  int64_t sampled_ns = 0, loading_ns = 0;
  for (size_t i = 0; i < gaps.all().size(); ++i) {
    const FlaggedCalls::FlaggedCall& gap = gaps.all()[i];
    AddTo(doing_ns[contents[i].doing], contents[i].time_ns);
    contents.ForEachSample(gap, [&](const HostActivity::CpuSample& sample, int64_t time_ns) {
      if (excess.place != kNowhere && sample.place != excess.place) return;
      AddTo(sampled_ns, time_ns);
      if (IsInLoader(model, model.processes[gap.process].number, sample.stack))
        AddTo(loading_ns, time_ns);
    });
  }
  const auto mostly = [&](HostDoing doing) { return doing_ns[doing] > gaps.total_ns() / 2; };
  if (mostly(HostDoing::kCollecting)) {
    return {"Python's garbage collections", "Stop the garbage collections of",
            "Call gc.disable(), and gc.collect() on all ranks in the same step. Then they pause "
            "together."};
  }
  const std::string& place = model.places[excess.place].text;
  if (loading_ns > sampled_ns / 2 || Matches("*DataLoader*", place) ||
      Matches("*dataloader.py*", place)) {
    return {"the input pipeline", "Speed up the input pipeline of",
            "Load batches ahead in other processes: raise the DataLoader's num_workers. Check that "
            "this rank's data and its disk are like the others'.",
            "", true};
  }
  if (mostly(HostDoing::kCompiling)) {
    return {"compiling", "Stop the compiling on",
            "Its inputs have shapes that the others' do not. Pad them to a few sizes, or compile "
            "for dynamic shapes."};
  }
  if (mostly(HostDoing::kReading) || mostly(HostDoing::kWriting)) {
    return {"reading or writing", "Stop the waiting for files on",
            "Save, log and read in another thread, or less often."};
  }
  if (excess.place == kNowhere) {
    return {
        "a slower host", "Check the host of",
        "No one line is to blame. Look for other processes on its cores, its CPU affinity and NUMA "
        "node, and its CPU's clock."};
  }
  return {"extra work on the host", "Remove the extra host work of",
          "Remove it, move it to another thread, or share it out among the ranks."};
}

// What NVML's samples say of the GPU, against its peer's.
std::string ClockInWords(const AdviceContext& context, const Excess& excess, bool& is_throttled) {
  std::map<std::pair<int64_t, std::string_view>, std::pair<double, double>> sums;
  context.model.selection.Without(kByProcess | kByDevice)
      .Scan<store::SampleRow>(store::kAllColumns, [&](const store::SampleRow& row) {
        if (row.source != "nvml" ||
            (row.device != excess.device && row.device != excess.usual_device) ||
            row.time_ns < context.steady.start_ns || row.time_ns > context.steady.end_ns ||
            std::isnan(row.value)) {
          return;
        }
        auto& [total, count] = sums[{row.device, row.name.view}];
        total += row.value;
        ++count;
      });
  const auto mean = [&](int64_t device, std::string_view name) {
    const auto [total, count] = sums[{device, name}];
    return count > 0 ? total / count : 0;
  };
  std::string text;
  const double own_mhz = mean(excess.device, "sm_clock"),
               usual_mhz = mean(excess.usual_device, "sm_clock");
  if (own_mhz > 0 && own_mhz < 0.97 * usual_mhz)
    text = fmt::format(" Its clock ran at {:.0f} MHz, against {:.0f}.", own_mhz, usual_mhz);
  for (const std::string_view cause : {"power", "heat", "hardware", "settings"}) {
    const std::string name = fmt::format("throttled_by_{}", cause);
    const auto share_on = [&](int64_t device) {
      const auto found = sums.find({device, name});
      return found != sums.end() ? found->second.first / found->second.second : 0;
    };
    if (share_on(excess.device) < share_on(excess.usual_device) + 0.2) continue;
    text += fmt::format(" It was throttled by {} in {} of NVML's samples.", cause,
                        Percent(share_on(excess.device)));
    is_throttled = true;
  }
  return text;
}

StragglerCause CauseOnGpu(const AdviceContext& context, const Excess& excess) {
  if (!excess.same_work) {
    return {
        "extra work on the GPU", "Even out the extra GPU work of",
        "Remove it, or share it out. If the ranks' batches differ in size or length, balance them.",
        fmt::format(" The kernel with most of it is {}.",
                    BriefName(context.model.Text(excess.kernel)))};
  }
  bool is_throttled = false;
  const std::string evidence =
      fmt::format(" It runs the same launches as its peers, and they take {:.2f} times as long.{}",
                  excess.slowdown, ClockInWords(context, excess, is_throttled));
  if (is_throttled) {
    return {"a throttled GPU", "Check the throttled GPU of",
            "Check its cooling, its power limit and its clock settings with `nvidia-smi -q`, or "
            "take its host out of the job.",
            evidence};
  }
  return {"a slower GPU", "Check the slower GPU of",
          "Look for another process on it, and check its clocks with `nvidia-smi -q`. If it is "
          "sound, its "
          "inputs take longer than the others': balance them.",
          evidence};
}

}  // namespace

StragglerCause CauseOf(const AdviceContext& context, const Excess& excess) {
  return excess.rank->on_host ? CauseOnHost(context, excess) : CauseOnGpu(context, excess);
}

}  // namespace wg::analysis::explain
