// Transfers that no compute hides, and the stages of a pipeline that wait for one another.
#include <fmt/core.h>

#include "analysis/advice/advice.h"
#include "analysis/explain/words.h"
#include "analysis/ranks/names.h"
#include "analysis/ranks/network.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

using Totals = CommunicationTotals;

// Each must take this part of the steady time.
constexpr int64_t kCommunicationPart = 20;

// "1.20 ms a step", of a time in the counted steps.
std::string InEachStep(const AdviceContext& context, int64_t time_ns) {
  return context.loop != nullptr
             ? FormatDuration(Mean(time_ns, context.loop->counted_steps)) + " a step"
             : FormatDuration(time_ns);
}

// The totals leave out the steps that the profiler slowed.
int64_t InSteadySteps(const AdviceContext& context, int64_t time_ns) {
  if (context.loop == nullptr) return time_ns;
  return Clamped(WideSum{time_ns} * context.loop->steady_steps / context.loop->counted_steps);
}

void PointAt(const Model& model, const Totals::Kind& kind, Advice& advice) {
  advice.instance = {kind.example.start_ns, kind.example.end_ns};
  advice.process = kind.process;
  advice.kernel = model.Text(kind.example.kernel);
  for (const Process& process : model.processes) {
    if (process.number != kind.process) continue;
    for (const RankLink& link : process.task_links) {
      const Task& task = process.tasks[link.index];
      if (task.end_ns != kind.example.end_ns) continue;
      advice.place = model.places[process.calls[task.call].place];
      advice.device = process.streams[task.stream].device;
    }
  }
}

void AdviseOnTransfers(const AdviceContext& context, std::vector<Advice>& all) {
  const Totals& totals = context.communication;
  const int64_t exposed_ns = totals.Mean(&Totals::Exposed::transfer_ns);
  if (InSteadySteps(context, exposed_ns) <= context.steady_ns / kCommunicationPart) return;
  const Totals::Kind& most = std::ranges::max_element(totals.kinds, {}, [](const auto& each) {
                               return each.second.exposed_ns;
                             })->second;
  Advice& advice =
      all.emplace_back(Advice{.kind = "exposed_communication",
                              .on_host = false,
                              .title = "Hide the communication behind compute, or send less",
                              .saving_ns = context.Saving(ChangeNetwork(context.model, 2)),
                              .count = most.calls});
  PointAt(context.model, most, advice);
  const bool may_wait =
      2 * totals.Mean(&Totals::Exposed::unmatched_ns) > exposed_ns || !totals.missing_ranks.empty();
  const std::string rate =
      most.bus_bytes > 0 && most.transfer_ns > 0
          ? fmt::format(", at a bus bandwidth of {}{}", may_wait ? "at least " : "",
                        FormatRate(most.bus_bytes / static_cast<double>(most.transfer_ns) * 1e9))
          : "";
  advice.evidence =
      fmt::format("A rank communicates for {} while it computes nothing. {} of that is {}{}.{}",
                  InEachStep(context, exposed_ns),
                  Percent(Ratio(most.exposed_ns / std::ssize(totals.ranks), exposed_ns)),
                  OperationWithSize(context.model.selection.trace(), most.example), rate,
                  totals.shares_device
                      ? " The ranks share a GPU, so that includes waiting for their turns on it."
                  : may_wait ? " That may include waiting for ranks whose side is not in the trace."
                             : "");
  advice.fix =
      "Start it earlier and wait for it later, as async_op=True, DDP's smaller buckets and FSDP's "
      "prefetching do. Or send 16-bit values, or accumulate gradients over more batches. This "
      "figure "
      "assumes that transfers take half as long; --what-if network=RATE tries other speeds.";
}

void AdviseOnBubbles(const AdviceContext& context, std::vector<Advice>& all) {
  const Totals& totals = context.communication;
  if (InSteadySteps(context, totals.MeanBubbleNs()) <= context.steady_ns / kCommunicationPart)
    return;
  int64_t least_wait_ns = kNever, most_ns = 0, all_ns = 0, stages = 0, busiest = kNull;
  for (const auto& [key, rank] : totals.ranks) {
    if (!rank.is_stage) continue;
    least_wait_ns = std::min(least_wait_ns, rank.message_wait_ns);
    AddTo(all_ns, rank.compute_ns);
    ++stages;
    if (rank.compute_ns > most_ns) std::tie(most_ns, busiest) = std::pair(rank.compute_ns, key[0]);
  }
  const int64_t uneven_ns = totals.shares_device ? 0 : most_ns - Mean(all_ns, stages);
  const bool is_uneven =
      uneven_ns > most_ns / 10 && uneven_ns > InSteadySteps(context, least_wait_ns) / 2;
  Advice& advice = all.emplace_back(Advice{
      .kind = "pipeline_bubble",
      .on_host = false,
      .title = is_uneven ? "Balance the pipeline's stages" : "Shrink the pipeline's bubbles",
      .evidence = fmt::format("A stage computes nothing for {}, while it waits for its neighbours.",
                              InEachStep(context, totals.MeanBubbleNs())),
      .fix = is_uneven ? "Move layers from that stage to the others. This figure assumes that all "
                         "then compute equally long."
                       : "Use more micro-batches in a step, or an interleaved schedule. This "
                         "figure assumes that "
                         "the stage that waits least waits half as long.",
      .saving_ns = is_uneven ? uneven_ns : InSteadySteps(context, least_wait_ns) / 2});
  if (!is_uneven) return;
  advice.evidence += fmt::format(" The busiest, on {}, computes {} longer than the mean.",
                                 RankNames(context.model.selection.trace()).Of(busiest),
                                 Percent(Ratio(uneven_ns, most_ns - uneven_ns)));
  advice.process = advice.only_process = busiest;
}

}  // namespace

void AdviseOnCommunication(const AdviceContext& context, std::vector<Advice>& all) {
  AdviseOnTransfers(context, all);
  AdviseOnBubbles(context, all);
}

}  // namespace wg::analysis::explain
