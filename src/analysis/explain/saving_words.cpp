#include "analysis/explain/saving_words.h"

#include <fmt/core.h>

#include "analysis/explain/words.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {

std::string BaselineInWords(const Findings& findings) {
  const char* time = findings.unobserved.total_ns() > 0 ? "observed time"
                     : findings.is_of_span()            ? "span"
                                                        : "run";
  const bool cuts_much = findings.overhang_ns() > findings.observed_ns() / 50;
  return fmt::format("{}{}{}", time, cuts_much ? " and the work that it cuts" : "",
                     findings.profiler_ns() <= 0 ? ""
                     : cuts_much                 ? ", without profiling"
                                                 : " without profiling");
}

std::string SavingInWords(const Findings& findings, int64_t saving_ns) {
  const double of_span = Ratio(saving_ns, findings.baseline_span_ns());
  const double of_run = Ratio(saving_ns, findings.baseline_ns());
  const std::string span =
      of_span > 1.1 * of_run ? Percent(std::min(of_span, 1.0)) + " of the GPU phase, " : "";
  return fmt::format("{}: {}{} of the {}", FormatDuration(saving_ns), span, Percent(of_run),
                     BaselineInWords(findings));
}

std::string StepSavingInWords(const Findings& findings, int64_t step_saving_ns) {
  const int64_t mean_ns = findings.MeanStepNs();
  const bool scatters =
      std::abs(mean_ns + findings.StepCostNs() - findings.loop->typical_ns) > mean_ns / 10;
  return fmt::format("{} a step: {} of {}{}", FormatDuration(step_saving_ns),
                     Percent(Ratio(step_saving_ns, mean_ns)), scatters ? "the mean " : "",
                     FormatDuration(mean_ns));
}

Section Prose(std::string title, const std::string& text) {
  Section section{"", std::move(title), Table({{"text", Unit::kProse, Priority::kEssential}}),
                  Section::Shape::kList};
  section.table.Add({text});
  return section;
}

}  // namespace wg::analysis::explain
