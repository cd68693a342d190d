#include "analysis/diff/changes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/totals/durations.h"
#include "base/key_map.h"
#include "model/columns.h"
#include "model/time_order.h"

namespace wg::analysis {
namespace {

// Neighbouring calls resemble each other, so their spread understates the noise. Long batches do
// not.
constexpr int64_t kMostBatches = 20;
constexpr double kTrim = 0.1;

// One name's calls in one trace.
struct Series {
  uint32_t name = 0;
  Change::Side side;
  std::vector<double> batch_means;
  int64_t seen = 0;

  // Spreads the calls evenly over the batches.
  void Add(int64_t ns) {
    const int64_t batches = std::ssize(batch_means);
    const int64_t batch = seen++ * batches / side.calls;
    const auto first_of = [&](int64_t index) {
      return (index * side.calls + batches - 1) / batches;
    };
    batch_means[batch] += Ratio(ns, first_of(batch + 1) - first_of(batch));
  }
};

struct Call {
  int64_t time_ns;
  int64_t duration_ns;
  Series* series;
};

void FillBatches(const Selection& selection, std::span<const store::TableId> tables,
                 const KeyMap<1, Series*>& by_name) {
  std::vector<const store::Chunk*> chunks;
  for (const auto table : tables)
    std::ranges::copy(selection.Chunks(table), std::back_inserter(chunks));
  const auto load = [&](store::ChunkReader& reader, const store::Chunk& chunk, auto& calls) {
    selection.Load(reader, chunk, ColumnsNamed(chunk.table, {"name", "start_ns", "end_ns"}));
    const auto column = [&](std::string_view name) { return Loaded(reader, chunk.table, name); };
    const auto names = column("name"), starts = column("start_ns"), ends = column("end_ns");
    for (size_t i = 0; i < names.size(); ++i) {
      const auto found = by_name.find({names[i]});
      const int64_t ns = Elapsed(starts[i], ends[i]);
      if (found != by_name.end() && ns != kNull) calls.push_back({starts[i], ns, found->second});
    }
  };
  TimeOrder<Call>(selection.trace(), std::move(chunks), load).ForEach([](const Call& call) {
    call.series->Add(call.duration_ns);
  });
}

}  // namespace

int64_t Change::by_calls_ns() const {
  if (before.calls == 0) return change_ns();
  return Clamped(WideSum{before.total_ns} * (after.calls - before.calls) / before.calls);
}

std::string Change::Verdict() const {
  if (before.calls == 0) return "new";
  if (after.calls == 0) return "vanished";
  const std::string calls = after.calls > before.calls   ? "more calls"
                            : after.calls < before.calls ? "fewer calls"
                                                         : "";
  const std::string speed = !estimate              ? ""
                            : estimate->Low() > 0  ? "slower"
                            : estimate->High() < 0 ? "faster"
                                                   : "";
  if (calls.empty() || speed.empty()) return calls == speed ? "same" : calls + speed;
  return std::abs(by_calls_ns()) >= std::abs(by_speed_ns()) ? calls + ", " + speed
                                                            : speed + ", " + calls;
}

Changes CompareTables(const Selection& before, const Selection& after,
                      std::span<const store::TableId> tables, const NoiseModel& model) {
  const std::array selections = {&before, &after};
  Changes changes;
  std::map<std::string_view, std::array<Series, 2>> pairs;
  for (const size_t side : {0, 1}) {
    for (const store::TableId table : tables) {
      for (const DurationStats& stats : MeasureDurations(*selections[side], {table})) {
        (side == 0 ? changes.untimed_before : changes.untimed_after) += stats.missing;
        if (stats.count == 0) continue;
        Series& series = pairs[stats.name.view][side];
        series.name = stats.name.id;
        series.side.calls += stats.count;
        AddTo(series.side.total_ns, stats.total_ns);
      }
    }
  }

  for (const size_t side : {0, 1}) {
    KeyMap<1, Series*> by_name;
    for (auto& [name, pair] : pairs) {
      if (pair[0].side.total_ns == 0 || pair[1].side.total_ns == 0) continue;
      pair[side].batch_means.resize(
          std::min({kMostBatches, pair[0].side.calls, pair[1].side.calls}));
      by_name[{pair[side].name}] = &pair[side];
    }
    FillBatches(*selections[side], tables, by_name);
  }

  std::vector<Estimate> estimates;
  for (const auto& [name, pair] : pairs) {
    Change& change = changes.list.emplace_back(Change{name, pair[0].side, pair[1].side});
    if (pair[0].batch_means.empty()) continue;
    const double ratio = Ratio(change.after.total_ns, change.after.calls) /
                         Ratio(change.before.total_ns, change.before.calls);
    const double calls_in_batch =
        Ratio(std::min(change.before.calls, change.after.calls), std::ssize(pair[0].batch_means));
    const auto estimate = [&](double trim) {
      return EstimateFromBatches(ratio, pair[0].batch_means, pair[1].batch_means, calls_in_batch,
                                 trim, model);
    };
    change.estimate = estimate(0);
    change.typical = estimates.emplace_back(estimate(kTrim));
  }
  changes.run_noise = RunNoise(estimates, model);
  for (Change& change : changes.list) {
    if (change.estimate) change.estimate->run_noise = changes.run_noise.whole;
  }
  std::ranges::stable_sort(changes.list, std::greater(),
                           [](const Change& change) { return std::abs(change.change_ns()); });
  return changes;
}

Change Total(std::span<const Changes* const> parts) {
  Change total;
  double variance = 0, variance_spread = 0, shared_ns = 0, own_shifts = 0;
  for (const Changes* part : parts) {
    for (const Change& change : part->list) {
      total.before.calls += change.before.calls;
      total.after.calls += change.after.calls;
      AddTo(total.before.total_ns, change.before.total_ns);
      AddTo(total.after.total_ns, change.after.total_ns);
      // The shift that names share does not average out; their own ones do.
      const RunNoise& noise = part->run_noise;
      const auto after_ns = static_cast<double>(change.after.total_ns);
      shared_ns += noise.shared * after_ns;
      own_shifts += (noise.whole * noise.whole - noise.shared * noise.shared) * after_ns * after_ns;
      if (!change.estimate) continue;
      // With other counts the batches hold other calls. That blurs the time a call, not the total.
      const double error = change.before.calls == change.after.calls
                               ? change.estimate->error
                               : std::min(change.estimate->error, noise.own);
      const double own = std::pow(error * after_ns, 2);
      variance += own;
      variance_spread += own * own / change.estimate->freedom;
    }
  }
  if (total.before.total_ns == 0 || total.after.total_ns == 0) return total;
  const auto after_ns = static_cast<double>(total.after.total_ns);
  // Welch and Satterthwaite's degrees of freedom.
  const double freedom = variance > 0 ? variance * variance / variance_spread : 1;
  total.estimate = {Ratio(total.after.total_ns, total.before.total_ns),
                    std::sqrt(variance) / after_ns, freedom,
                    std::hypot(shared_ns, std::sqrt(own_shifts)) / after_ns};
  return total;
}

}  // namespace wg::analysis
