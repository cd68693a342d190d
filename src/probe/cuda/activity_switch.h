#pragma once

#include <mutex>
#include <vector>

#include "nvidia/cupti.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// Turns CUPTI's activity records on and off with capture, so that a program pays for them only
// inside a window. It begins suspended.
class ActivitySwitch {
 public:
  ActivitySwitch(Session& session, const nvidia::Cupti& cupti);

  void OnCapture(bool on);
  // Call it between collections: it finishes turning off.
  void Settle();
  // In between, the records are someone else's, and it calls nothing of CUPTI's.
  void Suspend();
  void Resume();
  // Unified-memory counters can be set up only after the driver is.
  void OnDriverReady();
  // CUPTI has been finalised, while this was suspended.
  void OnDetached();

  void AddPeerCopies();
  // For a GPU that has the engine.
  void AddDecompression();

 private:
  void Add(CUpti_ActivityKind kind);
  void Apply();
  void Enable(CUpti_ActivityKind kind);

  Session& session_;
  const nvidia::Cupti& cupti_;
  std::mutex mutex_;
  std::vector<CUpti_ActivityKind> kinds_;
  bool wanted_ = false;
  bool suspended_ = true;
  bool enabled_ = false;
  int rounds_until_off_ = 0;
};

}  // namespace wg::probe::cuda
