// Idle time under a filter by time. It is that of the whole run, cut at the span's ends: a gap has
// the same cause whether or not the calls and work around it lie in the span.
#pragma once

#include <map>
#include <vector>

#include "model/device_work.h"
#include "model/job/idle.h"

namespace wg::model {

// Passes on to its observers what lies within the selection's span.
class IdleInSpan final : public IdleObserver {
 public:
  explicit IdleInSpan(const Selection& selection)
      : window_(selection.window()), beside_(WorkBeside(selection)) {}

  IdleInSpan& PassingOnTo(std::vector<IdleObserver*> observers) {
    observers_ = std::move(observers);
    return *this;
  }

  // What a Job must be told that it is wanted for, to reach all gaps that touch the span.
  TimeSpan Wanted() const;

  void OnModel(const Model& model) override;
  bool WantsGap(TimeSpan gap) const override;
  bool OnIdle(int64_t device, const Idle& idle) override;
  void OnCopiesAlone(int64_t device, TimeSpan span) override;
  void OnDevice(int64_t device, const DeviceSpan& span) override;

 private:
  TimeSpan window_;
  std::map<int64_t, WorkBesideSpan> beside_;
  std::vector<IdleObserver*> observers_;
};

// The parts of `pieces` that lie within `window`.
std::vector<Idle> ClippedIdle(const std::vector<Idle>& pieces, TimeSpan window);

}  // namespace wg::model
