// Chains of simple operators, each of which reads from memory what the one before it wrote.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/advice/operators/model_work.h"

namespace wg::analysis::explain {
namespace {

constexpr size_t kShortestChain = 3;
// A trace does not show which tensors are the same. An operator's second large input is taken to be
// new to the chain half of the time.
constexpr double kShareOfNewInputs = 0.5;
// Compiling takes effort, and nearly every model has a short chain somewhere.
constexpr double kLeastFusedShare = 0.05;

double LargestInput(const Operator& op) {
  double elements = 0;
  for (const Input& input : op.inputs) elements = std::max(elements, input.Elements());
  return elements;
}

// A fused kernel still reads all that these gather, but need not write it out.
bool Gathers(const Operator& op) {
  return op.name == "aten::index" || op.name == "aten::index_select" || op.name == "aten::gather";
}

bool CanBeFused(const Operator& op) {
  const Family family = op.cost.family;
  // Inductor makes one kernel of a norm over rows and its neighbours.
  const bool is_norm = op.name == "aten::native_layer_norm" || op.name == "aten::_fused_rms_norm";
  return !std::isnan(op.cost.bytes) && (family == Family::kPointwise || family == Family::kCopy ||
                                        family == Family::kReduction || is_norm);
}

class Chains {
 public:
  explicit Chains(const ModelWork& model) : model_(model), gains_(model.work.size()) {}

  // Takes one thread's launches in order.
  void Add(uint32_t index, double weight, int64_t duration_ns) {
    const SiteWork* one = index != kNone ? &model_.work[index] : nullptr;
    if (one == nullptr || model_.claimed[index] || (!CanBeFused(one->op) && !Gathers(one->op))) {
      if (one == nullptr || one->task->kind != TaskKind::kMemset) End();
      return;
    }
    waiting_.push_back({index, weight, static_cast<double>(duration_ns)});
    if (Gathers(one->op)) return;  // The next operator shows the size of its result.
    // Tensors of different sizes are not one chain, as a weight and the activations are not.
    std::ranges::move(waiting_, std::back_inserter(by_size_[LargestInput(one->op)]));
    waiting_.clear();
  }

  void End() {
    for (const auto& [elements, links] : by_size_) Fuse(links);
    by_size_.clear();
    waiting_.clear();
  }

  NewTimes Times() const {
    NewTimes times;
    for (size_t i = 0; i < gains_.size(); ++i) {
      if (gains_[i] > 0) times[i] = std::max(model_.work[i].total_ns - gains_[i], 0.0);
    }
    return times;
  }

  std::vector<std::string_view> best;  // The operators of the chain that gains most.

 private:
  struct Link {
    uint32_t index;
    double weight, duration_ns;
  };

  void Fuse(const std::vector<Link>& links) {
    std::vector<std::string_view> names;
    double time_ns = 0, gathering_ns = 0, bytes = 0, written_bytes = 0;
    for (const Link& link : links) {
      const SiteWork& one = model_.work[link.index];
      time_ns += link.duration_ns;
      gathering_ns += Gathers(one.op) ? link.duration_ns / 2 : 0;
      if (!one.site.opens_call) continue;
      if (Gathers(one.op)) {
        names.push_back(one.op.name);
        continue;
      }
      const OperatorCost& cost = one.op.cost;
      const double read_bytes = cost.bytes - cost.written_bytes;
      double largest_bytes = 0;
      for (const Input& input : one.op.inputs)
        largest_bytes = std::fmax(largest_bytes, input.Bytes());
      if (gathering_ns == 0) {
        bytes += names.empty() ? read_bytes
                               : kShareOfNewInputs * std::max(read_bytes - largest_bytes, 0.0);
      }
      if (cost.written_bytes > 0) written_bytes = cost.written_bytes;
      names.push_back(one.op.name);
    }
    if (names.size() < kShortestChain) return;
    const Peaks& peaks = model_.work[links[0].index].peaks;
    const double fused_ns =
        (bytes + written_bytes) / (kMemoryEfficiency * peaks.bytes) + gathering_ns + kLeastKernelNs;
    // Short kernels are a matter of launches, which a graph mends.
    if (!(fused_ns < time_ns) || time_ns < 2 * kLeastKernelNs * static_cast<double>(links.size()))
      return;
    for (const Link& link : links)
      gains_[link.index] += link.weight * link.duration_ns * (1 - fused_ns / time_ns);
    if (time_ns - fused_ns > best_gain_ns_) {
      best_gain_ns_ = time_ns - fused_ns;
      best = std::move(names);
    }
  }

  const ModelWork& model_;
  std::vector<double> gains_;
  std::map<double, std::vector<Link>> by_size_;
  std::vector<Link> waiting_;
  double best_gain_ns_ = 0;
};

}  // namespace

void AdviseOnFusion(ModelWork& model, std::vector<Advice>& all) {
  constexpr size_t kMostNames = 8;
  Chains chains(model);
  for (size_t index = 0; index < model.indexes.size(); ++index) {
    const Process& process = model.context.model.processes[index];
    uint32_t thread = kNone;
    for (uint32_t i = 0; i < process.called_tasks; ++i) {
      const Task& task = process.tasks[i];
      const ApiCall& call = process.calls[task.call];
      const bool after_wait = call.after != kNone && process.calls[call.after].is_sync();
      if (std::exchange(thread, call.thread) != call.thread || after_wait) chains.End();
      chains.Add(model.indexes[index][i], process.weight, task.duration_ns());
    }
    chains.End();
  }
  const NewTimes times = chains.Times();
  double new_ns = 0;
  for (const auto& [index, time_ns] : times) new_ns += time_ns;
  if (times.empty() || model.TimeOf(times) - new_ns < kLeastFusedShare * model.total_ns) return;
  std::vector<std::string_view>& names = chains.best;
  for (std::string_view& name : names) name.remove_prefix(std::string_view("aten::").size());
  if (names.size() > kMostNames) {
    names.resize(kMostNames);
    names.back() = "...";
  }
  const bool in_library =
      model.sites.stacks().LibraryFrame(model.Main(times).site.process,
                                        model.Main(times).site.source_stack) != nullptr;
  model.Propose(
      {.kind = "fusion",
       .title = "Fuse the chains of elementwise operators",
       .evidence =
           fmt::format("Chains such as ({}) take {}. Each operator in them reads from memory "
                       "what the one before it wrote.",
                       fmt::join(names, ", "), model.ShareOf(times)),
       .fix = fmt::format(
           "{} That makes each chain one kernel, which keeps more digits between the "
           "operators, so the results change slightly.",
           in_library ? "Call the model through torch.compile(model)."
                      : "Put @torch.compile on that function, or compile the whole model.")},
      times, all);
}

}  // namespace wg::analysis::explain
