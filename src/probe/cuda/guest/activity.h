// Lends CUPTI's activity records to the guest, and takes them back when it has done.
//
// The guest holds them from its first request for a kind of record or a counter engine until it has
// turned the last off and got all its records. What it sets up meanwhile or before (buffers,
// clock, attributes) is kept here, and applies whenever it holds them. Its cuptiFinalize ends only
// its own part: a real one is unsafe beside threads that launch.
#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "probe/cuda/guest/stand_in.h"

namespace wg::probe::cuda::guest {

// The probe's side. It must not touch activity records before Take, or after GiveWay.
class ActivityOwner {
 public:
  virtual ~ActivityOwner() = default;
  // Registers its own buffers and clock.
  virtual void Take() = 0;
  // Leaves no kind enabled and no buffer with CUPTI.
  virtual void GiveWay() = 0;
};

// Null in the child of a fork.
void SetActivityOwner(ActivityOwner* owner);
// The owner gives way if it has them, and is then forgotten.
void DismissActivityOwner();
// Has the owner Take them, unless it has them or the guest needs them. It waits for no lock, so
// call it from time to time: the guest's last buffer may come back at any moment.
void OfferActivityToOwner();
// Until this lock is let go, a guest can neither take the records nor subscribe.
[[nodiscard]] std::unique_lock<std::recursive_mutex> KeepOut();
// While the guest has them, the probe's counter engines must rest as well.
bool HoldsActivity();
// The program has launched something meanwhile.
void NoteWork();
// Runs as the guest takes them, to stop those engines.
inline std::atomic<void (*)()> stop_engines;

std::span<const StandIn> ActivityStandIns();
// These call CUPTI's function by its name, so they cannot take its place under that name.
std::span<const StandIn> EngineStandIns();

}  // namespace wg::probe::cuda::guest
