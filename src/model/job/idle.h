// Gives every idle nanosecond of a device one cause and place. The task that ends a gap was either
// handed over late, and then the gap is charged to what the host did meanwhile, or it was waiting.
#pragma once

#include <cstdint>
#include <vector>

#include "model/job/model.h"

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

class IdleObserver {
 public:
  virtual ~IdleObserver() = default;
  // Returns whether to go on. Time that was not observed comes here too, as Cause::kUnobserved.
  virtual bool OnIdle(int64_t device, const Idle& idle) = 0;
  // A stretch in which the device only copied or filled memory.
  virtual void OnCopiesAlone(int64_t /*device*/, TimeSpan) {}
  // After the device's other events.
  virtual void OnDevice(int64_t /*device*/, TimeSpan /*span*/) {}
};

// By device, then by time.
void SweepIdle(const Model& model, const std::vector<int64_t>& only_devices,
               const std::vector<IdleObserver*>& observers);

// What the host did before the first task, and after the last, up to the ends of the run.
std::vector<Idle> BeforeFirstTask(const Model& model);
std::vector<Idle> AfterLastTask(const Model& model);

}  // namespace wg::model
