// How the length of a whole run changed. Sums of work cannot tell: work that overlaps counts twice.
#pragma once

#include <optional>

#include "analysis/diff/changes.h"

namespace wg::analysis {

struct ElapsedTimes {
  Change duration;
  Change gpu_phase;  // From the first GPU work to the last.
  Change busy;       // The mean over the devices.
};

ElapsedTimes CompareElapsed(const Selection& before, const Selection& after,
                            std::optional<double> run_noise);

}  // namespace wg::analysis
