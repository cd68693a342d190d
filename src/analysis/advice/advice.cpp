#include "analysis/advice/advice.h"

#include "base/parallel.h"

#include <algorithm>
#include <future>

namespace wg::analysis::explain {

int64_t AdviceContext::SavingOnKernels(const std::vector<bool>& chosen, double factor) const {
  struct Scale {
    void EditTask(uint32_t, const Task& task, TaskPlan& plan) const {
      if (!task.computes() || !chosen[task.name]) return;
      constexpr double kLongestNs = 1e17;
      plan.duration_ns = static_cast<int64_t>(
          std::min(static_cast<double>(plan.duration_ns) * factor, kLongestNs));
    }
    const std::vector<bool>& chosen;
    double factor;
  };
  return Saving(Scale{chosen, factor});
}

std::vector<bool> AdviceContext::KernelsNamed(std::string_view name) const {
  std::vector<bool> chosen(model.selection.trace().text_count());
  for (uint32_t text = 0; text < chosen.size(); ++text) chosen[text] = model.Text(text) == name;
  return chosen;
}

int64_t AdviceContext::PointAtKernel(std::string_view name, Advice& advice) const {
  const std::vector<bool> chosen = KernelsNamed(name);
  advice.kernel = name;
  advice.on_host = false;
  int64_t total_ns = kNull, longest_ns = -1;
  double launches = 0;
  for (const Process& process : model.processes) {
    for (const Task& task : process.tasks) {
      if (!task.computes() || !chosen[task.name]) continue;
      launches += process.weight;
      AddTo(total_ns, process.Weighted(task.duration_ns()));
      if (task.duration_ns() <= longest_ns) continue;
      longest_ns = task.duration_ns();
      advice.instance = {task.start_ns, task.end_ns};
      advice.device = process.streams[task.stream].device;
      advice.process = process.number;
      if (task.call != kNone) advice.place = model.places[process.calls[task.call].place];
    }
  }
  if (launches > 0) advice.count = std::llround(launches);
  return total_ns;
}

std::vector<Advice> Advise(const AdviceContext& context) {
  std::vector<std::future<std::vector<Advice>>> results;
  results.reserve(kAdvisers.size());
  for (const Adviser adviser : kAdvisers) {
    results.push_back(Async([&context, adviser] {
      std::vector<Advice> found;
      adviser(context, found);
      return found;
    }));
  }
  std::vector<Advice> all;
  for (auto& result : results) std::ranges::move(result.get(), std::back_inserter(all));
  std::erase_if(all, [&](const Advice& advice) {
    return advice.saving_ns != kNull && advice.saving_ns < context.least_ns;
  });
  std::ranges::stable_sort(all, std::greater(), &Advice::saving_ns);
  return all;
}

}  // namespace wg::analysis::explain
