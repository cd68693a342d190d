// Host work that prepares each upload, while the device has nothing to do.
#include <fmt/core.h>

#include "analysis/advice/long_gaps.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

class Prefetch : public ChangeAtCalls {
 public:
  Prefetch(const Model& model, const FlaggedCalls& gaps) : ChangeAtCalls(gaps), model_(model) {}

  void EditCall(uint32_t index, const ApiCall& call, CallPlan& plan) {
    if (!Reach(index)) return;
    plan.gap_ns =
        std::min(plan.gap_ns, LongestFetchNs(model_, model_.processes[process()], call) / 2);
  }

 private:
  const Model& model_;
};

// The operator, such as aten::randn, if the host mostly makes a tensor from nothing before the call
// at that place.
std::string_view FactoryBefore(const Model& model, const FlaggedCalls& gaps, PlaceId place) {
  constexpr std::array kFactories = {"aten::rand*",  "aten::normal*",  "aten::uniform_",
                                     "aten::zeros*", "aten::ones*",    "aten::full*",
                                     "aten::arange", "aten::linspace", "aten::eye",
                                     "aten::triu",   "aten::tril"};
  std::map<std::string_view, int64_t> times;
  int64_t total_ns = 0;
  for (const FlaggedCalls::FlaggedCall& gap : gaps.all()) {
    const Process& process = model.processes[gap.process];
    const ApiCall& call = gaps.CallOf(gap);
    if (call.place != place) continue;
    const std::string_view name =
        model.places.OperatorAt(process.host, process.threads[call.thread].id,
                                gap.span.start_ns + gap.span.length_ns() / 2);
    if (name.empty()) continue;
    AddTo(total_ns, gap.span.length_ns());
    if (std::ranges::any_of(kFactories, [&](const char* each) { return Matches(each, name); }))
      AddTo(times[name], gap.span.length_ns());
  }
  const auto most =
      std::ranges::find_if(times, [&](auto& each) { return each.second > total_ns / 2; });
  return most != times.end() ? most->first : "";
}

}  // namespace

void AdviseOnInputPipeline(LongGaps& long_gaps, std::vector<Advice>& all) {
  const AdviceContext& context = long_gaps.context;
  FlaggedCalls& gaps = long_gaps.input.gaps;
  gaps.KeepLoops();
  // Even a good pipeline is late now and then.
  const int64_t least_ns = context.steady_ns / 20;
  if (gaps.total_ns() <= least_ns) return;
  const int64_t saving_ns = context.Saving(Prefetch(context.model, gaps));
  if (saving_ns < least_ns) return;
  Advice& advice = all.emplace_back(gaps.Draft("input_pipeline", saving_ns));
  const std::string neighbour = DescribeGapPlace(context.model, gaps.Example(), advice);
  advice.title = "Prepare the input ahead of the GPU";
  advice.evidence = fmt::format(
      "The host spent {} preparing data for uploads, in {} of typically {}, and the GPU ran out of "
      "work meanwhile.{}",
      FormatDuration(gaps.total_ns()), Counted(gaps.count(), "stretch", "stretches"),
      FormatDuration(advice.instance.length_ns()), neighbour);
  advice.fix =
      "Load batches in other threads or processes, enough of them that one is always ready. In "
      "PyTorch, raise the DataLoader's num_workers.";
  const std::string_view factory =
      FactoryBefore(context.model, long_gaps.all, gaps.CallOf(gaps.Example()).place);
  // A DataLoader's workers are the cure for whatever its dataset does.
  if (factory.empty() || context.HasName("enumerate(DataLoader)")) return;
  advice.title = "Create the tensor on the GPU";
  advice.fix = fmt::format(
      "{} fills it on the CPU. Pass device=\"{}\" there, or create it once, before the loop.{}",
      factory, context.words().torch_device,
      Matches("*rand*", factory) || Matches("*normal*", factory) || Matches("*uniform*", factory)
          ? " The GPU draws other random numbers."
          : "");
}

}  // namespace wg::analysis::explain
