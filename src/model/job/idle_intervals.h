#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "model/job/idle.h"

namespace wg::model {

// A time in which a device did nothing, for one reason.
struct IdleInterval {
  int64_t device;
  int64_t start_ns;
  int64_t end_ns;
  std::string_view cause;
  std::string_view where;  // Lives only for the visit.
  int64_t process;
  int64_t thread;

  // If not, the device may have been busy: this part of the gap is no idle time.
  bool observed() const { return cause != NameOf(Cause::kUnobserved); }
};

// Returns whether to go on.
using IdleVisitor = std::function<bool(const IdleInterval&)>;

// Empty for all.
std::vector<int64_t> DevicesOf(const Selection& selection);

// The gaps of the whole trace that end in the selection's span of time, each whole. So a reader of
// a growing trace can stop at any time and go on from there. Each device's intervals come in order.
// The selection may also be filtered by process and device.
void ForEachIdleInterval(const Selection& selection, const IdleVisitor& visit,
                         const ModelLimits& limits = {});
// The observed parts of those gaps that lie within the span, whichever side they end on.
void ForEachIdleIntervalWithin(const Selection& selection, const IdleVisitor& visit,
                               const ModelLimits& limits = {});

}  // namespace wg::model
