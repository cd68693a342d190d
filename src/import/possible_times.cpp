#include "import/possible_times.h"

namespace wg::import {
namespace {

// Periods of 20 hours. Two empty ones in a row separate the run from what cannot belong to it.
constexpr int kPeriodBits = 46;
constexpr int64_t kFarthestPeriods = 2;
constexpr int64_t kHourNs = 3'600'000'000'000;

}  // namespace

PossibleTimes::Weight& PossibleTimes::WeightAt(int64_t time_ns) {
  return periods_[time_ns >> kPeriodBits];
}

void PossibleTimes::Note(int64_t start_ns, int64_t end_ns, bool is_work) {
  if (end_ns != store::kNull) WeightAt(end_ns);
  if (start_ns == store::kNull) return;
  Weight& weight = WeightAt(start_ns);
  if (start_ns == 0) return;
  weight.first += is_work ? 1 : 0;
  ++weight.second;
  if (first_start_ns_ == store::kNull || start_ns < first_start_ns_) first_start_ns_ = start_ns;
}

// The run is the stretch with the most GPU work.
void PossibleTimes::Settle() {
  if (first_start_ns_ == store::kNull) return;
  allows_zero_ = first_start_ns_ < kHourNs;
  Weight most;
  for (auto period = periods_.begin(); period != periods_.end();) {
    const int64_t first = period->first;
    int64_t last = first;
    Weight weight;
    for (; period != periods_.end() && period->first - last <= kFarthestPeriods; ++period) {
      last = period->first;
      weight.first += period->second.first;
      weight.second += period->second.second;
    }
    if (weight <= most) continue;
    most = weight;
    first_ns_ = first << kPeriodBits;
    last_ns_ = (last << kPeriodBits) + ((int64_t{1} << kPeriodBits) - 1);
  }
}

}  // namespace wg::import
