#include "analysis/counters/tally.h"

#include <algorithm>
#include <tuple>

#include "analysis/counters/attribution.h"
#include "analysis/counters/meanings.h"
#include "analysis/table/units.h"
#include "analysis/totals/kernel_variants.h"
#include "model/ranges/range_index.h"

namespace wg::analysis {
namespace {

using store::CounterRow;

constexpr std::string_view kDuration = "gpu__time_duration.sum";

template <class Map>
std::vector<CounterTally> LongestFirst(Map& tallies) {
  std::vector<CounterTally> list;
  list.reserve(tallies.size());
  for (auto& [key, tally] : tallies) list.push_back(std::move(tally));
  std::ranges::stable_sort(list, std::greater(), [](const CounterTally& tally) {
    return std::pair(tally.in_use.value_or(true), tally.total_ns);
  });
  return list;
}

std::string_view Without(std::string_view text, std::string_view ending) {
  return text.substr(0, text.size() - (text.ends_with(ending) ? ending.size() : 0));
}

void Charge(CounterTally& tally, const SampledWork& sampled) {
  if (sampled.means.empty()) return void(++tally.unsampled);
  const auto duration_ns = static_cast<double>(sampled.work.duration_ns());
  tally.launches += tally.is_range ? 0 : 1;
  tally.total_ns += duration_ns;
  tally.short_ones += sampled.is_short ? 1 : 0;
  tally.overlapped += sampled.overlapped ? 1 : 0;
  tally.shared += sampled.shared ? 1 : 0;
  for (size_t i = 0; i < sampled.means.size(); ++i) {
    const auto& [name, unit, last] = sampled.series[i];
    if (const std::string_view count = Without(name, ".per_second");
        count != name && IsTotal(count)) {
      tally.Of(count, Without(unit, "/second"))
          .Add(sampled.means[i] * duration_ns / 1e9, duration_ns);
    }
    tally.Of(name, unit).Add(sampled.means[i], duration_ns);
  }
}

bool PassesKernelFilter(const Selection& selection, const CounterRow& row) {
  return (selection.kinds() & kByKernel) == 0 ||
         (!row.kernel.empty() && selection.PassesKernelName(row.kernel.view));
}

}  // namespace

void MetricTally::Add(double value, double weight) {
  if (std::isnan(value)) return;
  ++count;
  sum += value;
  weighted_sum += value * weight;
  weights += weight;
  min = std::fmin(min, value);
  max = std::fmax(max, value);
}

MetricTally& CounterTally::Of(std::string_view metric, std::string_view unit) {
  // Metrics come in the same order for each launch.
  for (size_t tried = 0; tried < metrics.size(); ++tried) {
    next_ = (next_ + 1) % metrics.size();
    if (metrics[next_].name == metric) return metrics[next_];
  }
  return metrics.emplace_back(MetricTally{std::string(metric), std::string(unit)});
}

const MetricTally* CounterTally::Find(std::string_view metric) const {
  const auto found = std::ranges::find(metrics, metric, &MetricTally::name);
  return found == metrics.end() || found->count == 0 ? nullptr : &*found;
}

double CounterTally::Mean(const MetricTally& metric) const {
  if (metric.count == 0) return store::kNullReal;
  if (exact || !is_range) return metric.sum / static_cast<double>(metric.count);
  return IsTotal(metric.name) ? metric.sum / static_cast<double>(launches) : metric.WeightedMean();
}

std::string CounterTally::Caveats() const {
  std::string text;
  for (const auto& [count, word] : {std::pair{short_ones, " short"},
                                    {overlapped, " overlapped"},
                                    {shared, " shared"},
                                    {unsampled, " unsampled"}}) {
    if (count > 0) text += (text.empty() ? "" : ", ") + FormatCount(count) + word;
  }
  return text;
}

std::vector<CounterTally> ExactTallies(const Selection& selection) {
  // A range has a part for each context that it used. They make one launch.
  std::map<std::tuple<bool, std::string_view, int64_t, int64_t>, CounterTally> launches;
  selection.Scan<CounterRow>(store::kAllColumns, [&](const CounterRow& row) {
    if (!PassesKernelFilter(selection, row)) return;
    const bool is_range = row.kernel.empty();
    launches[{is_range, is_range ? row.range.view : row.kernel.view, row.process, row.launch}]
        .Of(row.metric.view, row.unit.view)
        .Add(row.value, 1);
  });
  std::map<std::pair<bool, std::string_view>, CounterTally> tallies;
  for (const auto& [key, parts] : launches) {
    const auto& [is_range, name, process, number] = key;
    CounterTally& tally = tallies[{is_range, name}];
    tally.name = name;
    tally.is_range = is_range;
    tally.exact = true;
    ++tally.launches;
    tally.numbers.insert(number);
    const MetricTally* duration = parts.Find(kDuration);
    if (duration != nullptr) tally.total_ns += duration->sum;
    for (const MetricTally& part : parts.metrics) {
      const bool adds_up = part.count > 0 && IsTotal(part.name);
      tally.Of(part.name, part.unit)
          .Add(adds_up ? part.sum : part.WeightedMean(), duration != nullptr ? duration->sum : 1);
    }
  }
  return LongestFirst(tallies);
}

std::vector<CounterTally> SampledKernelTallies(const Selection& selection) {
  std::optional<KernelVariants> variants;  // Not made for a trace with no counters.
  std::map<std::pair<uint32_t, const KernelVariant*>, CounterTally> tallies;
  AttributeSamples(selection, [&](const SampledWork& sampled) {
    if (sampled.work.table != store::TableId::kernels) return;
    if (!variants) variants.emplace(selection.trace());
    const KernelVariant* variant = variants->Of(sampled.work);
    // Its trials ran with a flushed cache, which says little about its real launches.
    if (variant != nullptr && variant->in_use == true && variants->IsTrial(sampled.work)) return;
    CounterTally& tally = tallies[{sampled.work.name, variant}];
    if (variant != nullptr && tally.variant == kNull) {
      tally.variant = variant->number;
      tally.in_use = variant->in_use;
      tally.configuration = variant->Describe();
    }
    tally.name = selection.trace().text(sampled.work.name);
    Charge(tally, sampled);
  });
  return LongestFirst(tallies);
}

std::vector<CounterTally> SampledRangeTallies(const Selection& selection) {
  const Origins origins(selection.trace());
  std::optional<RangeIndex> ranges;  // Not made for a trace with no counters.
  // The ranges that hold work. One that was captured in a graph counts again at each replay.
  std::set<std::pair<const RangeIndex::Entry*, int64_t>> counted;
  std::map<uint32_t, CounterTally> tallies;
  AttributeSamples(selection, [&](const SampledWork& sampled) {
    if (!ranges) ranges.emplace(selection.Without(kByTime), [](const HostRange&) { return true; });
    const auto [launch, capture] = origins.Of(sampled.work);
    std::set<uint32_t> names;
    for (const RangeIndex::Entry* range : ranges->OpenAt(launch)) {
      names.insert(range->name);
      tallies[range->name].launches += counted.emplace(range, kNull).second;
    }
    for (const RangeIndex::Entry* range : ranges->OpenAt(capture)) {
      if (!names.insert(range->name).second) continue;
      tallies[range->name].launches += counted.emplace(range, launch.time_ns).second;
    }
    for (const uint32_t name : names) {
      CounterTally& tally = tallies[name];
      tally.name = selection.trace().text(name);
      tally.is_range = true;
      Charge(tally, sampled);
    }
  });
  return LongestFirst(tallies);
}

}  // namespace wg::analysis
