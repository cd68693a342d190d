#include "analysis/explain/operator_words.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/advice/operators/model_work.h"
#include "analysis/explain/words.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {

std::string OperatorsInWords(const Findings& findings) {
  constexpr size_t kMostOperators = 3;
  if (findings.model().places.task_sites().sites().size() == 1) return "";
  const AdviceContext context = findings.ContextForAdvice();
  const ModelWork model(context);
  std::map<std::string_view, double> times;
  double flops = 0, computing_ns = 0, unknown_ns = 0, products_ns = 0, tf32_ns = 0;
  for (const SiteWork& one : model.work) {
    if (one.site.op != 0) times[one.op.name] += one.total_ns;
    if (!one.op.cost.has_flops()) continue;
    products_ns += one.total_ns;
    if (std::isnan(one.op.cost.flops)) {
      unknown_ns += one.total_ns;
      continue;
    }
    flops += one.calls * one.op.cost.flops;
    computing_ns += one.ComputingNs(one.peaks.FlopsOf(one.type()));
    if (one.op.in_tf32 && one.op.cost.family == Family::kMatrixProduct) tf32_ns += one.total_ns;
  }
  std::vector<std::pair<std::string_view, double>> heaviest(times.begin(), times.end());
  std::ranges::stable_sort(heaviest, std::greater(), [](const auto& each) { return each.second; });
  std::vector<std::string> parts;
  for (const auto& [name, time_ns] : heaviest) {
    if (parts.size() == kMostOperators || time_ns < model.total_ns / 20) break;
    parts.push_back(fmt::format("{} {}", name, Percent(time_ns / model.total_ns)));
  }
  if (parts.empty()) return "";
  std::string text =
      fmt::format(" By operator{}: {}.", findings.loop != nullptr ? ", in these steps" : "",
                  fmt::join(parts, ", "));
  // With several processes or kinds of step, there is no one step to speak of.
  const Steps::Loop* loop = findings.loop;
  if (loop != nullptr && findings.steps.loops().size() == 1 && loop->kinds.size() == 1 &&
      flops > 0 && unknown_ns < products_ns / 10) {
    const auto steps = static_cast<double>(loop->steady_steps);
    const double mfu = computing_ns / steps / static_cast<double>(findings.MeanStepNs());
    // The last step may be only the end of one.
    const double missing = 1 - std::min(Ratio(loop->steps[loop->end - 1].launches,
                                              loop->steps[loop->typical].launches),
                                        1.0);
    text += fmt::format(" A step computes {}{}.",
                        FormatFlops(flops / (steps > 1 ? steps - missing : steps)),
                        mfu <= 1 ? fmt::format(", for an MFU of {}", Percent(mfu)) : "");
  }
  if (tf32_ns > model.total_ns / 4)
    text += " Its products are in TF32; bfloat16 would run them about twice as fast.";
  return text;
}

}  // namespace wg::analysis::explain
