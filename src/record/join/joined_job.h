// A job that was running before Warpglass came. The probe is brought into each of its processes,
// also those that start later, and is asked to leave at the end.
#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <string>

#include "os/launch/stop_signals.h"
#include "record/collector.h"
#include "record/options.h"
#include "record/run.h"

namespace wg::record {

class JoinedJob {
 public:
  // Brings the probe into the first process. Throws an Error if there is none, or if it cannot.
  JoinedJob(const Options& options, std::string socket_name, FrontEnd& front_end);

  // Before the collector accepts connections.
  void Prepare(Collector& collector, Diagnostics& diagnostics);
  // After a drain.
  bool IsOver(Collector& collector, Diagnostics& diagnostics, int64_t now_ns);
  // Whether any process was recorded.
  bool has_recorded() const { return has_recorded_; }

 private:
  void BringProbeInto(pid_t pid) const;
  void Search(int64_t now_ns);
  // The visited processes whose probe has yet to come that far, or to say that it cannot.
  size_t CountBefore(wire::Visit stage, const Collector& collector, int64_t now_ns);
  bool IsTimeToLeave(const Collector& collector, int64_t now_ns);

  const Options& options_;
  const pid_t root_;
  const std::string socket_name_;
  FrontEnd& front_end_;
  const os::StopSignals stop_signals_;
  std::deque<pid_t> to_visit_;
  std::map<pid_t, int64_t> visited_ns_;  // 0 for one that the probe could not be brought into.
  std::vector<pid_t> unannounced_;
  std::future<std::vector<pid_t>> search_;
  int64_t search_due_ns_ = 0;
  const int64_t start_ns_ = os::NowNs();
  int64_t recording_since_ns_ = 0;
  int64_t leaving_since_ns_ = 0;
  bool has_recorded_ = false;
  bool told_of_waiting_ = false;
};

}  // namespace wg::record
