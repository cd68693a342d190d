// How much a mean changed between two runs, and how much of that could be noise.
#pragma once

#include <cstddef>
#include <span>

namespace wg::analysis {

// What is assumed until the data say otherwise. All are standard deviations of after / before.
struct NoiseModel {
  double call;       // For one call.
  double least_run;  // For a whole run, whose calls share its clocks, heat and memory layout.
  double most_run;
};

// Of a 95% interval.
inline constexpr double kUsualTail = 0.025;

struct Estimate {
  double ratio = 1;    // After over before.
  double error = 0;    // The relative standard error that shows within the two runs,
  double freedom = 0;  // with its degrees of freedom.
  double run_noise = 0;

  // Relative changes. The truth lies beyond each with the probability `tail`.
  double Low(double tail = kUsualTail) const;
  double High(double tail = kUsualTail) const;
};

// From the means of equally many consecutive batches of calls in each run. Batches are compared in
// pairs, so a name that covers several sizes of problem does not look noisy. `ratio` is that of
// the means of all calls. The share `trim` of the pairs is set aside at each extreme.
Estimate EstimateFromBatches(double ratio, std::span<const double> before,
                             std::span<const double> after, double calls_in_batch, double trim,
                             const NoiseModel& model);

// One run cannot show how runs differ, but its well-measured names give a hint: they shift
// together, and each a little by itself.
struct RunNoise {
  RunNoise() = default;
  RunNoise(std::span<const Estimate* const> estimates, const NoiseModel& model);

  // The change in a name beyond the shift that all have in common, which is known more closely.
  Estimate AgainstTheRest(Estimate estimate) const;

  double whole = 0;
  double shared = 0;  // The part that is common to all names.
  double own = 0;     // Of one name, once the common shift is taken out.
  double common_ratio = 1;
};

}  // namespace wg::analysis
