#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "model/job/idle.h"

namespace wg::model {

// A stretch in which a device did nothing, for one reason.
struct IdleInterval {
  int64_t device;
  int64_t start_ns;
  int64_t end_ns;
  std::string_view cause;
  std::string_view where;  // Lives only for the visit.
  int64_t process;
  int64_t thread;
};

// One device may wait for another, so the model holds them all.
Model ModelOf(const Selection& selection);
std::vector<int64_t> DevicesOf(const Selection& selection);

// By device, then by time, for as long as `visit` returns true. Each call builds a model of the
// whole selection, which may be filtered by time, process and device.
void ForEachIdleInterval(const Selection& selection,
                         const std::function<bool(const IdleInterval&)>& visit);

}  // namespace wg::model
