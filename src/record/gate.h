#pragma once

#include <cstdint>

#include "record/assemble/process_scope.h"
#include "record/options.h"

namespace wg::record {

// Turns capture on and off for all processes, by the clock or on request, and writes the windows.
class Gate {
 public:
  Gate(const Options& options, RunScope& run);

  void Update();
  void Set(bool to_open);
  void Toggle() { Set(!open()); }
  void Finish() { Set(false); }

  // For the probes: it counts changes, and is odd while the gate is open.
  uint32_t counter() const { return counter_; }
  bool open() const { return counter_ % 2 == 1; }

 private:
  RunScope& run_;
  int64_t duration_ns_;
  int64_t change_at_ns_ = 0;
  uint32_t counter_ = 0;
  store::WindowRow window_;
  uint64_t key_ = 0;
};

}  // namespace wg::record
