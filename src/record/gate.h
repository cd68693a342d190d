#pragma once

#include <cstdint>
#include <optional>

#include "record/assemble/process_scope.h"
#include "record/duty/duty_cycle.h"
#include "record/options.h"

namespace wg::record {

// Turns capture on and off for all processes, by the clock or on request, and writes the windows.
// With a duty cycle, what is turned on and off is the cycle.
class Gate {
 public:
  Gate(const Options& options, RunScope& run);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { run_.duty = nullptr; }

  void Update();
  void Set(bool to_enable);
  void Toggle() { Set(!enabled_); }
  void Finish();

  // For the probes: it counts changes, and is odd while the gate is open.
  uint32_t counter() const { return counter_; }
  bool open() const { return counter_ % 2 == 1; }
  // It is open, or between two windows of a duty cycle.
  bool enabled() const { return enabled_; }

 private:
  void Follow();

  RunScope& run_;
  bool writes_windows_;  // For a job that was joined, they say that it began and went on unseen.
  int64_t duration_ns_;
  std::optional<DutyCycle> duty_;
  bool enabled_ = false;
  int64_t change_at_ns_ = 0;
  uint32_t counter_ = 0;
  store::WindowRow window_;
  uint64_t key_ = 0;
};

}  // namespace wg::record
