#include "analysis/explain/what_if.h"

#include <fmt/core.h>

#include <charconv>

#include "analysis/explain/saving_words.h"
#include "analysis/ranks/network.h"
#include "analysis/table/units.h"
#include "base/error.h"
#include "model/name_pattern.h"

namespace wg::analysis {
namespace {

constexpr std::string_view kNetwork = "network";

// In bytes a second. 0 if it is no unit of a rate.
double RateUnit(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 6> kUnits{{{"MB/s", 1e6},
                                                                       {"GB/s", 1e9},
                                                                       {"TB/s", 1e12},
                                                                       {"Mb/s", 1e6 / 8},
                                                                       {"Gb/s", 1e9 / 8},
                                                                       {"Gbps", 1e9 / 8}}};
  const auto found = std::ranges::find(kUnits, unit, [](const auto& each) { return each.first; });
  return found != kUnits.end() ? found->second : 0;
}

// What a what-if changes, and what that saves.
struct Prediction {
  int64_t launches = 0;
  int64_t time_ns = 0;
  explain::AdviceContext::Savings savings;
  std::string title, basis;
};

Prediction OfKernels(const explain::Findings& findings, const WhatIf& what_if,
                     const explain::KernelChoice& choice) {
  if (choice.launches == 0) {
    throw Error(
        "no timed kernel has '{}' in its name.\n  `warpglass report --view kernels` lists them.",
        what_if.kernel);
  }
  return {choice.launches, choice.kernel_ns,
          findings.ContextForAdvice().SavingsOnKernels(choice.names, 1 / what_if.speedup),
          fmt::format("If {} ran {:g} times as fast", what_if.kernel, what_if.speedup),
          fmt::format("Its {} took {}.", Counted(choice.launches, "launch", "launches"),
                      FormatDuration(choice.kernel_ns))};
}

Prediction OfNetwork(const explain::Findings& findings, const WhatIf& what_if) {
  const bool has_rate = what_if.bytes_per_second > 0;
  Prediction prediction;
  int64_t without_size = 0;
  for (const Process& process : findings.model().processes) {
    for (const auto* links : {&process.task_links, &process.call_links}) {
      for (uint32_t last = kNone; const RankLink& link : *links) {
        if (std::exchange(last, link.index) == link.index) continue;
        const bool changes = !has_rate || link.bus_bytes > 0;
        (changes ? prediction.launches : without_size) += process.Weighted(1);
        if (changes) AddTo(prediction.time_ns, process.Weighted(link.transfer_ns));
      }
    }
  }
  if (prediction.launches == 0 && without_size > 0)
    throw Error(
        "the trace does not say how large its collectives are.\n  Give a speed-up instead, like "
        "network=2x.");
  if (prediction.launches == 0)
    throw Error(
        "the trace has no communication between ranks, and no timed kernel has 'network' in its "
        "name.");
  prediction.savings = findings.ContextForAdvice().SavingsOf(
      explain::ChangeNetwork(findings.model(), what_if.speedup, what_if.bytes_per_second));
  prediction.title =
      has_rate ? "If the network had a bus bandwidth of " + FormatRate(what_if.bytes_per_second)
               : fmt::format("If the network were {:g} times as fast", what_if.speedup);
  prediction.basis = fmt::format(
      "Over all ranks, {} transferred for {}.{}", Counted(prediction.launches, "call"),
      FormatDuration(prediction.time_ns),
      without_size > 0
          ? fmt::format(" {} of no known size stay as they are.", FormatCount(without_size))
          : "");
  return prediction;
}

}  // namespace

WhatIf ParseWhatIf(std::string_view text) {
  constexpr double kMostFactor = 1e6;
  const size_t equals = text.rfind('=');
  const std::string_view value = equals == text.npos ? "" : text.substr(equals + 1);
  WhatIf what_if{std::string(text.substr(0, equals))};
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  const std::string_view unit(end, value.end());
  if (!what_if.kernel.empty() && error == std::errc() && number >= 1 / kMostFactor &&
      number <= kMostFactor) {
    if (unit.empty() || unit == "x") return {what_if.kernel, number};
    if (what_if.kernel == kNetwork && RateUnit(unit) > 0)
      return {what_if.kernel, 1, number * RateUnit(unit)};
  }
  throw UsageError(
      "'{}' is not a part of a kernel's name and a speed-up.\n  Write it like gemm=2x, with a "
      "factor from 0.000001 to 1000000, or like network=2x, network=50GB/s or network=400Gb/s.",
      text);
}

namespace explain {

std::vector<KernelChoice> ChooseKernels(const store::Trace& trace,
                                        std::span<const WhatIf> what_ifs) {
  std::vector<KernelChoice> choices;
  for (const WhatIf& what_if : what_ifs) {
    NamePattern::OfKernels(trace, what_if.kernel).Mark(trace, choices.emplace_back().names);
  }
  return choices;
}

void AddWhatIfs(const Findings& findings, std::span<const WhatIf> what_ifs, Report& report) {
  Table table({{"kernel", Unit::kName},
               {"speedup", Unit::kReal},
               {"launches", Unit::kCount},
               {"kernel_ns", Unit::kDuration},
               {"saving_ns", Unit::kDuration},
               {"saving_share", Unit::kShare},
               {"step_saving_ns", Unit::kDuration},
               {"bus_bytes_per_second", Unit::kRate}});
  for (size_t i = 0; i < what_ifs.size(); ++i) {
    const WhatIf& what_if = what_ifs[i];
    const bool has_rate = what_if.bytes_per_second > 0;
    const Prediction prediction =
        has_rate || (what_if.kernel == kNetwork && findings.choices[i].launches == 0)
            ? OfNetwork(findings, what_if)
            : OfKernels(findings, what_if, findings.choices[i]);
    const int64_t saving_ns = prediction.savings.run_ns,
                  step_ns = findings.PerStep(prediction.savings.steady_ns);
    table.Add({what_if.kernel, has_rate ? store::kNullReal : what_if.speedup, prediction.launches,
               prediction.time_ns, saving_ns, Ratio(saving_ns, findings.baseline_ns()), step_ns,
               has_rate ? what_if.bytes_per_second : store::kNullReal});
    const std::string in_step =
        step_ns == kNull || step_ns == 0
            ? ""
            : fmt::format("That would {} {}. ", step_ns > 0 ? "save" : "cost",
                          StepSavingInWords(findings, std::abs(step_ns)));
    const std::string outcome =
        saving_ns == kNull ? "The trace lacks the calls that a prediction needs"
        : saving_ns == 0
            ? "The run would take just as long"
            : fmt::format("The run would be {} by {}", saving_ns > 0 ? "shorter" : "longer",
                          SavingInWords(findings, std::abs(saving_ns)));
    report.sections.push_back(
        Prose(prediction.title, fmt::format("{}{}. {}", in_step, outcome, prediction.basis)));
  }
  report.sections.push_back({"what_if", "", std::move(table), Section::Shape::kData});
}

}  // namespace explain
}  // namespace wg::analysis
