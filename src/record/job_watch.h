#pragma once

#include <cstdint>
#include <vector>

#include "record/collector.h"
#include "record/recorder.h"

namespace wg::record {

// Follows a job's life, and decides when its recording is over.
class JobWatch {
 public:
  enum class Verdict { kGoOn, kFinish, kCutShort };

  JobWatch(os::Job& job, int64_t linger_ns, Collector& collector, Diagnostics& diagnostics,
           FrontEnd& front_end);

  // Reads the link. Returns the toggles and dumps that were asked for.
  std::vector<os::Message> Listen();
  // Call it after a drain.
  Verdict Judge(int64_t now_ns);

  // -1 once the link is closed.
  int descriptor() const { return job_.link.number(); }
  int64_t exit_code() const { return exit_code_; }
  int64_t signal() const { return signal_; }

 private:
  Verdict JudgeWithoutLauncher(int64_t now_ns);
  Verdict JudgeAfterTarget(int64_t now_ns);
  size_t CountOrphans() const;
  bool target_ended() const { return exit_code_ != store::kNull || signal_ != store::kNull; }

  os::Job& job_;
  int64_t linger_ns_;
  Collector& collector_;
  Diagnostics& diagnostics_;
  FrontEnd& front_end_;
  int64_t exit_code_ = store::kNull;
  int64_t signal_ = store::kNull;
  os::ProcessWatch target_{job_.target};
  bool terminating_ = false;
  bool stop_asked_ = false;
  bool told_waiting_ = false;
  int64_t waiting_since_ns_ = 0;
  int64_t last_traced_ns_ = 0;
  int64_t launcher_lost_ns_ = 0;
};

}  // namespace wg::record
