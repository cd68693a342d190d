// JAX outside jax.jit, which runs each elementwise operation as a kernel of its own.
#include <fmt/core.h>

#include "analysis/advice/operators/model_work.h"

namespace wg::analysis::explain {
namespace {

// XLA calls a kernel "wrapped" if it holds one operation. In a compiled program, hardly any follow
// one another.
constexpr int kFewestWrapped = 3;

bool IsWrapped(const SiteWork& one) { return one.kernel.starts_with("wrapped_"); }

bool IsElementwise(const SiteWork& one) {
  return IsWrapped(one) || Matches("loop_*fusion*", one.kernel) ||
         Matches("input_*fusion*", one.kernel);
}

struct Link {
  uint32_t index;  // Into ModelWork::work.
  double duration_ns;
};

// XLA gives no shapes. A fused chain is taken to last as long as its longest kernel does now.
void Fuse(const ModelWork& model, const std::vector<Link>& chain, double weight, NewTimes& times) {
  double total_ns = 0, longest_ns = 0;
  int wrapped = 0;
  for (const Link& link : chain) {
    total_ns += link.duration_ns;
    longest_ns = std::max(longest_ns, link.duration_ns);
    wrapped += IsWrapped(model.work[link.index]);
  }
  // Short kernels are a matter of launches, which has its own advice.
  if (wrapped < kFewestWrapped || total_ns < 4 * kLeastKernelNs * static_cast<double>(chain.size()))
    return;
  for (const Link& link : chain) {
    times.try_emplace(link.index, model.work[link.index].total_ns).first->second -=
        weight * link.duration_ns * (1 - longest_ns / total_ns);
  }
}

}  // namespace

void AdviseOnEagerJax(ModelWork& model, std::vector<Advice>& all) {
  NewTimes times;
  for (size_t index = 0; index < model.indexes.size(); ++index) {
    const Process& process = model.context.model.processes[index];
    std::vector<Link> chain;
    for (uint32_t i = 0; i < process.called_tasks; ++i) {
      const Task& task = process.tasks[i];
      const uint32_t work = model.indexes[index][i];
      if (task.kind == TaskKind::kUpload) continue;  // Of a constant.
      if (work != kNone && !task.in_graph && IsElementwise(model.work[work])) {
        chain.push_back({work, static_cast<double>(task.duration_ns())});
      } else {
        Fuse(model, std::exchange(chain, {}), process.weight, times);
      }
    }
    Fuse(model, chain, process.weight, times);
  }
  if (model.TimeOf(times) < model.total_ns / 10) return;
  model.Propose({.kind = "fusion",
                 .title = "Compile the chains of elementwise operations",
                 .evidence = fmt::format("Operations that XLA runs one by one take {}. Each reads "
                                         "from memory what the one before it wrote.",
                                         model.ShareOf(times)),
                 .fix = "Put jax.jit around that function, or the whole step. That makes each "
                        "chain one kernel, so the last bits of the results may change."},
                times, all, ModelWork::Launches::kCompile);
}

}  // namespace wg::analysis::explain
