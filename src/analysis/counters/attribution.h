// Shares a device's samples out among the work that ran during them.
#pragma once

#include <functional>
#include <span>

#include "analysis/counters/frames.h"
#include "model/work.h"

namespace wg::analysis {

struct SampledWork {
  const Work& work;
  // The mean of each series while it ran. Both are empty unless samples cover all of it.
  std::span<const Frame::Series> series;
  std::span<const double> means;
  bool is_short;    // It may hold no whole sample, so its neighbours blur it.
  bool overlapped;  // Other work of the trace ran beside it.
  bool shared;      // A process that is not in the trace had the device.
};

// Visits all selected work that has times. What is not selected still takes its share.
void AttributeSamples(const Selection& selection,
                      const std::function<void(const SampledWork&)>& visit);

}  // namespace wg::analysis
