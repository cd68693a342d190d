#include "record/sample/counter_series.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace wg::record {
namespace {

constexpr Problem kSamplesLost{
    kWarning, "counter_samples_lost",
    "The GPU took samples of its counters faster than they could be read, so some are missing, and "
    "the kernels of that time have none. Later ones may be further apart. Raise "
    "--counter-interval, or choose fewer metrics."};

// Five digits are more than a sample is good for, and the rest would not compress.
double Rounded(double value) {
  if (!std::isfinite(value)) return store::kNullReal;
  constexpr uint64_t kLastKept = uint64_t{1} << 36;
  return std::bit_cast<double>((std::bit_cast<uint64_t>(value) + kLastKept / 2) & ~(kLastKept - 1));
}

bool IsCount(const std::string& name) {
  return std::ranges::any_of(std::array{".sum", ".avg", ".min", ".max"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

}  // namespace

CounterSeries::CounterSeries(RunScope& run, int64_t device,
                             const std::vector<nvidia::Metric>& metrics, int64_t interval_ns)
    : run_(run), device_(device), interval_ns_(interval_ns) {
  for (const nvidia::Metric& metric : metrics) {
    series_.push_back(IsCount(metric.name)
                          ? Series{metric.name + ".per_second", metric.unit + "/second", true}
                          : Series{metric.name, metric.unit, false});
  }
}

void CounterSeries::Add(const nvidia::PmBatch& batch, int64_t wall_lead_ns) {
  if (batch.overflowed) run_.diagnostics.Count(kSamplesLost);
  for (size_t i = 0; i < batch.spans.size(); ++i) {
    const auto [wall_start_ns, wall_end_ns] = batch.spans[i];
    // The first sample has no true start.
    if (wall_start_ns <= 0 || wall_end_ns <= wall_start_ns ||
        wall_end_ns - wall_start_ns > 4 * interval_ns_ ||
        !run_.clock.Plausible(wall_start_ns - wall_lead_ns)) {
      continue;
    }
    const bool follows = std::abs(wall_start_ns - wall_end_ns_) < interval_ns_ / 2;
    if (!follows && wall_end_ns_ != 0 && !batch.overflowed) run_.diagnostics.Count(kSamplesLost);
    wall_end_ns_ = wall_end_ns;
    const int64_t start_ns = wall_start_ns - wall_lead_ns;
    const bool wanted = start_ns <= run_.gate_open_until_ns;
    if (!follows || !wanted) Close();
    if (!wanted || start_ns < end_ns_ - interval_ns_ / 2) continue;
    end_ns_ = wall_end_ns - wall_lead_ns;
    // A steady value is repeated each second, so that any stretch of the trace has it.
    const bool repeats = start_ns >= repeated_ns_ + os::kSecondNs;
    if (repeats) repeated_ns_ = start_ns;
    const double per_second = 1e9 / static_cast<double>(wall_end_ns - wall_start_ns);
    const double* values = &batch.values[i * series_.size()];
    for (Series& series : series_) {
      const double value = Rounded(*values++ * (series.is_count ? per_second : 1));
      const bool same = std::bit_cast<uint64_t>(value) == std::bit_cast<uint64_t>(series.value);
      if (repeats || !same) Write(series, start_ns, value);
    }
  }
}

void CounterSeries::Close() {
  for (Series& series : series_) {
    if (!std::isnan(series.value)) Write(series, end_ns_, store::kNullReal);
  }
}

void CounterSeries::Write(Series& series, int64_t time_ns, double value) {
  series.value = value;
  run_.sink.Add(store::SampleRow{.name = series.name,
                                 .time_ns = time_ns,
                                 .value = value,
                                 .unit = series.unit,
                                 .source = "counters",
                                 .device = device_,
                                 .interval_ns = interval_ns_});
}

}  // namespace wg::record
