// The costliest line of each kernel that `inspect` looked into.
#include <fmt/core.h>

#include "analysis/advice/advice.h"
#include "analysis/explain/words.h"
#include "analysis/inspect/findings.h"
#include "base/text.h"

namespace wg::analysis::explain {

void AdviseOnHotLines(const AdviceContext& context, std::vector<Advice>& all) {
  constexpr size_t kMostKernels = 5;
  if (context.model.selection.trace().RowCount(store::TableId::inspections) == 0) return;
  for (const KernelFinding& finding : KernelFindings(context.model.selection)) {
    if (all.size() == kMostKernels) break;
    if (!(finding.share > 0) || finding.few_samples || finding.discarded ||
        context.RunsOnlyInTrials(finding.kernel))
      continue;
    Advice& advice = all.emplace_back(Advice{.kind = "hot_line"});
    const bool timed = context.PointAtKernel(finding.kernel, advice) > 0;
    const bool has_line = finding.line != kNull;
    if (has_line) {
      const std::string_view file = FileName(finding.file);
      advice.place = {fmt::format("{}:{}", file, finding.line), Place::Kind::kCode, finding.file,
                      finding.line};
    }
    const char* part = has_line ? "line" : "instruction";
    advice.title = fmt::format("Speed up the costliest {} of {}", part, BriefName(finding.kernel));
    advice.evidence =
        fmt::format("That {} takes {} of the kernel's time.", part, Percent(finding.share));
    if (!finding.cause.empty()) {
      advice.evidence += fmt::format(" Cause: {}{}.", finding.cause,
                                     finding.detail.empty() ? "" : " (" + finding.detail + ")");
    }
    advice.fix = finding.advice.empty() ? "`warpglass report --view lines` has the details."
                                        : finding.advice;
    if (!timed || !(finding.share_of_name > 0)) continue;
    const double factor = 1 - finding.share_of_name * std::min(finding.share, 1.0) / 2;
    context.SetSaving(context.SavingsOnKernels(context.KernelsNamed(finding.kernel), factor),
                      advice);
    if (advice.saving_ns < context.least_ns) {
      advice.saving_ns = kNull;  // The user asked about it all the same.
      continue;
    }
    advice.fix += " This figure assumes that half of that time goes.";
  }
}

}  // namespace wg::analysis::explain
