#include "record/launch/chips.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "nvidia/counters/metric_names.h"
#include "os/launch/child.h"

namespace wg::record {
namespace {

// The chips' names with spaces between them, or "!" and why there are none.
std::string ListChips(const nvidia::CounterApi& api) {
  try {
    std::string text;
    for (const nvidia::CounterGpu& gpu : nvidia::OpenGpus(api)) text += gpu.chip + " ";
    return text;
  } catch (const Error& error) {
    return std::string("!") + error.what();
  }
}

void CheckOnePass(const nvidia::Catalog& catalog, const std::vector<std::string>& metrics) {
  std::vector<std::string> fitting;
  for (const std::string& name : nvidia::Available(catalog, metrics)) {
    fitting.push_back(name);
    if (nvidia::MetricPlan(catalog, fitting).passes() == 1) continue;
    throw UsageError(
        "a {} cannot count {} in one pass{}, and sampling has only one.\n  Leave it out, or "
        "measure it with `warpglass counters`.",
        catalog.chip(), name, fitting.size() > 1 ? " with the metrics before it" : "");
  }
}

}  // namespace

Chips Chips::Find(nvidia::Engine engine) {
  Chips chips;
  try {
    const auto api = nvidia::CounterApi::Load();
    std::string answer = os::AskFork([&] { return ListChips(api); });
    if (answer.empty()) answer = "!CUDA failed while listing the GPUs. Run `warpglass doctor`.";
    std::istringstream words(answer);
    std::vector<std::string> names{std::istream_iterator<std::string>(words), {}};
    if (answer.starts_with('!')) {
      chips.refusal = answer.substr(1);
      names = api.KnownChips();
      // Near matches come from the first.
      std::ranges::stable_partition(names, [](const std::string& name) { return name == "GH100"; });
    }
    std::set<std::string> seen;
    std::string unsupported;
    for (const std::string& name : names) {
      try {
        if (seen.insert(name).second) chips.catalogs.emplace_back(api, name, engine);
      } catch (const nvidia::CounterError& error) {
        unsupported = error.what();
      }
    }
    if (chips.catalogs.empty()) chips.refusal = unsupported;
  } catch (const nvidia::CounterError& error) {
    chips.refusal = error.what();
  } catch (const std::bad_alloc&) {
    chips = {.refusal = "there is too little memory to list them. Check `ulimit -v`."};
  }
  return chips;
}

CounterSampling SamplingFor(const RecordConfig& config) {
  const int64_t usual_ns = config.mode == Mode::kMonitor ? 10 * os::kMillisecondNs : 200'000;
  CounterSampling sampling{OrUsual(config.counter_interval_ns, usual_ns),
                           nvidia::ParseMetrics(config.metrics)};
  if (sampling.metrics.empty()) return sampling;
  const Chips chips = Chips::Find(nvidia::Engine::kSampled);
  if (!chips.catalogs.empty()) nvidia::CheckMetrics(chips.catalogs, sampling.metrics);
  for (const nvidia::Catalog& catalog : chips.catalogs) {
    if (chips.refusal.empty()) CheckOnePass(catalog, sampling.metrics);
  }
  // A count is stored as its rate, so the two would be one series.
  const std::vector<std::string> all = sampling.metrics;
  std::erase_if(sampling.metrics, [&](const std::string& name) {
    return std::ranges::count(all, name + ".per_second") > 0;
  });
  return sampling;
}

}  // namespace wg::record
