#include "analysis/counters/attribution.h"
#include "analysis/timeline/details.h"

namespace wg::analysis::timeline {

std::optional<Table> CountersOf(const Timeline& timeline, const Located& work) {
  const TrackKey& key = work.track->key;
  if (std::ranges::none_of(timeline.tracks(), [&](const auto& track) {
        return track->source == "counters" && track->key.device == key.device;
      })) {
    return std::nullopt;
  }
  const Filter around{
      .from_ns = work.event.start_ns, .to_ns = work.event.start_ns + 1, .devices = {key.device}};
  std::optional<Table> table;
  AttributeSamples({timeline.trace(), around}, [&](const SampledWork& sampled) {
    if (table || sampled.means.empty() || sampled.work.stream != key.within ||
        sampled.work.process != key.process ||
        sampled.work.start_ns != timeline.origin_ns() + work.event.start_ns) {
      return;
    }
    table = Table({{"metric", Unit::kName}, {"value", Unit::kReal}, {"unit"}, {"method"}});
    for (size_t i = 0; i < sampled.means.size(); ++i) {
      table->Add({sampled.series[i].name, sampled.means[i], sampled.series[i].unit, "sampled"});
    }
    if (sampled.is_short)
      table->notes.emplace_back("it is so short that its neighbours blur these.");
    if (sampled.overlapped) table->notes.emplace_back("other work ran beside it.");
    if (sampled.shared)
      table->notes.emplace_back("a process outside the trace had the device too.");
  });
  return table;
}

}  // namespace wg::analysis::timeline
