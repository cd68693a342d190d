// Gives every idle nanosecond of a device one cause and place. The task that ends a gap was either
// handed over late, and then the gap is charged to what the host did meanwhile, or it was waiting.
#pragma once

#include <cstdint>
#include <vector>

#include "model/job/job.h"

namespace wg::model {

struct Idle {
  int64_t start_ns;
  int64_t end_ns;
  Cause cause;
  bool queued;  // The task was on the device already, so the host is not to blame.
  PlaceId place;
  int64_t process;
  int64_t thread;

  int64_t duration_ns() const { return end_ns - start_ns; }
};

// From a device's first task to its last.
struct DeviceSpan : TimeSpan {
  int64_t first_process = kNull, last_process = kNull;
};

class IdleObserver {
 public:
  virtual ~IdleObserver() = default;
  // Before the idle time of each stretch.
  virtual void OnModel(const Model&) {}
  // The first observer answers for all.
  virtual bool WantsGap(TimeSpan) const { return true; }
  // Returns whether to go on. Time that was not observed comes here too, as Cause::kUnobserved.
  virtual bool OnIdle(int64_t device, const Idle& idle) = 0;
  // A time in which the device only copied or filled memory.
  virtual void OnCopiesAlone(int64_t /*device*/, TimeSpan) {}
  // After all else.
  virtual void OnDevice(int64_t /*device*/, const DeviceSpan&) {}
};

// By stretch, then by device, then by time. One device may wait for another, so the job should not
// be filtered by device.
void SweepIdle(Job& job, const std::vector<int64_t>& only_devices,
               const std::vector<IdleObserver*>& observers);

// What the host did from the start of the run to the first task, which `model` must hold.
std::vector<Idle> BeforeFirstTask(const Model& model);
// Likewise after the last task, from the model of the last stretch.
std::vector<Idle> AfterLastTask(const Model& model);

}  // namespace wg::model
