#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "analysis/table/units.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "model/filter.h"
#include "nvidia/counters/metric_names.h"
#include "nvidia/counters/metric_sets.h"
#include "record/launch/chips.h"

namespace wg::cli {
namespace {

using analysis::Priority;
using analysis::Unit;

nvidia::Catalog ChooseChip(const std::string& chip, nvidia::Engine engine) {
  const auto api = nvidia::CounterApi::Load();
  const std::vector<std::string> known = api.KnownChips();
  if (chip.empty()) {
    const auto chips = record::Chips::Find(engine);
    if (chips.refusal.empty()) return chips.catalogs.front();
    throw Error("no hardware counters here: {}\n  Name a chip with --chip: {}.", chips.refusal,
                fmt::join(known, ", "));
  }
  if (std::ranges::count(known, boost::to_upper_copy(chip)) == 0) {
    throw UsageError("there is no chip '{}'.\n  An H100 is a GH100. This CUPTI knows {}.", chip,
                     fmt::join(known, ", "));
  }
  return {api, boost::to_upper_copy(chip), engine};
}

analysis::Table NoMetrics() {
  return analysis::Table({{"name", Unit::kPlain, Priority::kEssential},
                          {"unit"},
                          {"description", Unit::kProse, Priority::kEssential}});
}

void Add(const nvidia::Catalog& catalog, const std::string& name, analysis::Table& table) {
  if (const auto metric = catalog.Describe(name)) {
    table.Add({metric->name, store::Text(metric->unit), store::Text(metric->description)});
  }
}

// A whole base name gives all its endings; any other pattern, each metric with its plainest.
analysis::Table Search(const nvidia::Catalog& catalog, const std::string& pattern) {
  analysis::Table table = NoMetrics();
  const std::string wanted = "*" + boost::to_upper_copy(pattern) + "*";
  const auto matches = [&](const std::string& text) {
    return model::Matches(wanted, boost::to_upper_copy(text));
  };
  const std::string own_base = nvidia::BaseOf(pattern);
  for (const std::string& base : catalog.BaseNames()) {
    const bool lists_all = base == own_base;
    const auto metric = catalog.Describe(base);
    const bool found = matches(base) || (metric && matches(metric->description));
    if (!lists_all && !found && pattern.find('.') == std::string::npos) continue;
    std::vector<std::string> endings = catalog.Endings(base);
    std::ranges::stable_partition(endings, [](const std::string& ending) {
      return ending == ".sum" || ending == ".pct" || ending == ".avg.pct_of_peak_sustained_elapsed";
    });
    if (const auto sum = std::ranges::find(endings, ".sum"); sum != endings.end()) {
      std::rotate(endings.begin(), sum, sum + 1);
    }
    for (const std::string& ending : endings) {
      if (!found && !matches(base + ending)) continue;
      Add(catalog, base + ending, table);
      if (!lists_all) break;
    }
  }
  if (table.size() == 0) {
    table.notes.push_back(fmt::format("no metric of a {} matches '{}'.", catalog.chip(), pattern));
  }
  return table;
}

analysis::Table Plan(const nvidia::Catalog& catalog, const std::vector<std::string>& names) {
  const nvidia::MetricPlan plan(catalog, names);
  analysis::Table table({{"name", Unit::kPlain, Priority::kEssential},
                         {"unit"},
                         {"passes", Unit::kCount, Priority::kEssential},
                         {"passes_together", Unit::kCount, Priority::kDataOnly},
                         {"description", Unit::kProse}});
  for (const nvidia::Metric& metric : plan.metrics()) {
    table.Add({metric.name, store::Text(metric.unit),
               nvidia::MetricPlan(catalog, {&metric.name, 1}).passes(), plan.passes(),
               store::Text(metric.description)});
  }
  table.notes.push_back(fmt::format(
      "together they need {} on a {}.",
      analysis::Counted(static_cast<int64_t>(plan.passes()), "pass", "passes"), catalog.chip()));
  return table;
}

}  // namespace

int Metrics(Words words) {
  Arguments arguments("metrics", "Searches a chip's hardware counters, or counts their passes.");
  std::string pattern, chip;
  std::vector<std::string> lists, sets;
  bool sampled = false;
  arguments.Text("PATTERN", "", pattern, "Part of a name or description; * stands for any text");
  arguments.Text("--chip", "CHIP", chip, "Such as GH100, with no need for a GPU");
  arguments.Flag("--sampled", sampled, "Those of `trace --counters` and `monitor`");
  arguments.List("-m,--metrics", "METRIC,...", lists, "Count the passes that these need");
  arguments.List("--set", "SET", sets, "Likewise for a set of `warpglass counters`");
  Output output(arguments);
  arguments.Parse(words);
  if (!pattern.empty() && !(lists.empty() && sets.empty())) {
    throw UsageError("a PATTERN cannot go with --metrics or --set.");
  }
  if (sampled && !sets.empty()) throw UsageError("the sets are for exact counters, not --sampled.");
  output.RefuseToReplace({});

  try {
    const nvidia::Catalog catalog =
        ChooseChip(chip, sampled ? nvidia::Engine::kSampled : nvidia::Engine::kExact);
    nvidia::CheckMetrics({&catalog, 1}, nvidia::ParseMetrics(lists));
    for (const std::string& set : sets) {
      std::ranges::copy(nvidia::Available(catalog, nvidia::FindMetricSet(set).metrics),
                        std::back_inserter(lists));
    }
    if (pattern.starts_with("cuda:::")) pattern = nvidia::ParseMetrics({&pattern, 1}).front();
    output.Write(lists.empty() ? Search(catalog, pattern)
                               : Plan(catalog, nvidia::ParseMetrics(lists)));
  } catch (const nvidia::CounterError& error) {
    throw Error("no hardware counters: {}", error.what());
  }
  return 0;
}

}  // namespace wg::cli
