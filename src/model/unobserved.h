// When a process's GPU work could not be seen: capture was off, or the trace says so. A GPU that
// shows no work in such a time is not known to be idle.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "model/numbers.h"
#include "store/trace.h"

namespace wg::model {

class TimeSpans {
 public:
  TimeSpans() = default;
  // In any order; they may overlap.
  explicit TimeSpans(std::vector<TimeSpan> spans);

  bool empty() const { return spans_.empty(); }
  // Apart and in order.
  const std::vector<TimeSpan>& all() const { return spans_; }
  // Those that share some time with `span`, whole.
  std::span<const TimeSpan> Touching(TimeSpan span) const;
  // How much of `span` they cover.
  int64_t Within(TimeSpan span) const;

 private:
  std::vector<TimeSpan> spans_;
  std::vector<WideSum> before_ns_;  // For each, the length of all those before it.
};

// As the trace states them: what holds for one process alone, and under null what holds for all.
std::map<int64_t, TimeSpans> StatedAsUnobserved(const store::Trace& trace);

// For each process with work; empty if nothing is stated. These also hold the time in which
// another process could not be seen on one of its devices, and the time after each stretch in which
// the device was evidently still at work that had been launched unobserved.
std::map<int64_t, TimeSpans> UnobservedByProcess(const store::Trace& trace);

}  // namespace wg::model
