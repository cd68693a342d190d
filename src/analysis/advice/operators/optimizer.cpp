// An optimizer's step that passes over the weights many times, or launches kernels for each tensor.
#include <fmt/core.h>

#include "analysis/advice/operators/model_work.h"
#include "base/torch_names.h"

namespace wg::analysis::explain {
namespace {

// An operator that an optimizer applies to each weight once. A fused step makes `fused_passes` over
// data of the weights' size, where that operator makes `passes`.
struct FusedStep {
  std::string_view optimizer, marker;
  double passes, fused_passes;
};

// Adam reads weights, gradients and two moments, and writes three of them. SGD has one moment.
constexpr std::array<FusedStep, 3> kFusedSteps{
    {{"Adam", "*addcdiv_", 4, 7}, {"AdamW", "*addcdiv_", 4, 7}, {"SGD", "*mul_", 2, 5}}};

// Adam by hand takes one root for each weight, however it is written.
constexpr FusedStep kHandwrittenAdam{"", "aten::*sqrt*", 2, 7};

bool HasOperator(const ModelWork& model, const NewTimes& times, std::string_view pattern) {
  return std::ranges::any_of(
      times, [&](auto& time) { return Matches(pattern, model.work[time.first].op.name); });
}

// The times with operators on lists of tensors, or with a fused step if there is one.
void SetNewTimes(const ModelWork& model, const FusedStep* fused, NewTimes& times) {
  // AMSGrad also reads and writes the largest second moment.
  const double extra_passes = HasOperator(model, times, "*maximum*") ? 2 : 0;
  for (auto& [index, new_ns] : times) {
    const SiteWork& one = model.work[index];
    // Multi-tensor kernels reach a little less than plain ones.
    const double passes_ns = std::fmin(1.1 * one.MovingNs(one.op.cost.bytes), one.total_ns);
    new_ns = fused == nullptr ? std::min(passes_ns, 0.99 * one.total_ns)
             : Matches(fused->marker, one.op.name)
                 ? passes_ns * (fused->fused_passes + extra_passes) / fused->passes
                 : 0;
  }
}

// Between a backward pass and the next forward one, a line of the program applies an elementwise
// operator to one tensor after another.
NewTimes FindUpdateLoops(const ModelWork& model) {
  constexpr size_t kFewestTensors = 4;
  NewTimes times;
  std::map<std::pair<const StackFrame*, std::string_view>, std::vector<uint32_t>> by_line;
  const auto end_update = [&] {
    for (const auto& [line, indexes] : by_line) {
      const auto is_other = [&, first = indexes[0]](uint32_t index) { return index != first; };
      if (indexes.size() < kFewestTensors || std::ranges::none_of(indexes, is_other)) continue;
      for (const uint32_t index : indexes) times[index] = 0;
    }
    by_line.clear();
  };
  for (const std::vector<uint32_t>& indexes : model.indexes) {
    bool after_backward = false;
    for (const uint32_t index : indexes) {
      if (index == kNone) continue;
      const SiteWork& one = model.work[index];
      if (one.site.backward || one.site.module != 0 || one.op.cost.has_flops()) {
        end_update();
        after_backward = one.site.backward;
      } else if (after_backward && !model.claimed[index] &&
                 one.op.cost.family == Family::kPointwise) {
        const CallStacks& stacks = model.sites.stacks();
        const StackFrame* own = stacks.OwnFrame(one.site.process, one.site.stack);
        if (own != nullptr && stacks.LibraryFrame(one.site.process, one.site.stack) == nullptr)
          by_line[{own, one.op.name}].push_back(index);
      }
    }
    end_update();
  }
  return times;
}

void AdviseOnUpdateLoops(ModelWork& model, std::vector<Advice>& all) {
  NewTimes times = FindUpdateLoops(model);
  // A loop that only checks or scales the gradients updates nothing.
  const auto has = [&](std::string_view pattern) { return HasOperator(model, times, pattern); };
  if (!has("aten::add*") && !has("aten::sub*") && !has("aten::lerp*")) return;
  const bool is_adam = has(kHandwrittenAdam.marker);
  SetNewTimes(model, is_adam ? &kHandwrittenAdam : nullptr, times);
  // Operators on lists pass over the weights as often, so compiling the loop may gain more.
  for (const auto& [index, new_ns] : times) model.claimed[index] = is_adam;
  model.Propose(
      {.kind = "optimizer",
       .title = "Update all the weights at once",
       .evidence = fmt::format("After the backward pass, a loop launches kernels for one tensor "
                               "after another. They take {}.",
                               model.ShareOf(times)),
       .fix = is_adam
                  ? "If this is Adam, use torch.optim.Adam or AdamW with fused=True, as this "
                    "figure assumes; else compile the update with torch.compile. Both round in "
                    "another order, so the last bits of the weights change."
                  : "Use one of torch.optim's optimizers, or torch._foreach_ operators on lists "
                    "of the tensors."},
      times, all, ModelWork::Launches::kMerge);
}

}  // namespace

void AdviseOnOptimizer(ModelWork& model, std::vector<Advice>& all) {
  std::map<std::string_view, NewTimes> optimizers;
  for (size_t i = 0; i < model.work.size(); ++i) {
    const std::string_view range = model.work[i].range;
    if (!range.starts_with(kOptimizerStep)) continue;
    const Operator& op = model.work[i].op;
    // A closure runs the model inside the step, and some optimizers multiply matrices.
    if (model.work[i].site.module != 0 || model.work[i].site.backward || op.cost.has_flops())
      continue;
    model.claimed[i] = true;
    const std::string_view name = range.substr(kOptimizerStep.size());
    if (op.name.starts_with("aten::")) optimizers[name.substr(0, name.find('.'))][i] = 0;
  }
  for (auto& [name, times] : optimizers) {
    if (HasOperator(model, times, "aten::_fused_*")) continue;
    const bool by_lists = HasOperator(model, times, "aten::_foreach_*");
    const auto* fused = std::ranges::find(kFusedSteps, name, &FusedStep::optimizer);
    const bool can_fuse = fused != kFusedSteps.end() && HasOperator(model, times, fused->marker);
    if (by_lists && !can_fuse) continue;
    SetNewTimes(model, can_fuse ? fused : nullptr, times);
    const std::string_view option = can_fuse ? "fused=True" : "foreach=True";
    const bool is_pytorchs = can_fuse || name == "SGD" || name == "RMSprop" ||
                             name.starts_with("Ada") || name.ends_with("Adam");
    model.Propose(
        {.kind = "optimizer",
         .title = is_pytorchs ? fmt::format("Give {} {}", name, option)
                              : fmt::format("Let {} update all tensors at once", name),
         .evidence = fmt::format("Its step takes {}, in {}.", model.ShareOf(times),
                                 by_lists ? "several passes over all the weights"
                                          : "several kernels for each tensor of weights"),
         .fix =
             is_pytorchs
                 ? fmt::format("Create it as torch.optim.{}(..., {}).{}", name, option,
                               can_fuse ? " That rounds in another order, so the last bits of the "
                                          "weights change."
                                        : "")
                 : "Use torch._foreach_ operators on lists of tensors, or compile the step with "
                   "torch.compile."},
        times, all, ModelWork::Launches::kMerge);
  }
  AdviseOnUpdateLoops(model, all);
}

}  // namespace wg::analysis::explain
