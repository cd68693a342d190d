#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <set>

#include "os/process_info.h"
#include "os/shared_memory.h"
#include "os/sockets/local_socket.h"
#include "record/assemble/diagnostics.h"
#include "record/feed.h"

namespace wg::record {

// Gives each probe that connects a ring, and drains the rings into a feed until their processes
// end. A probe keeps no descriptor, so a process is followed by its id.
class Collector {
 public:
  struct Process {
    uint32_t number;
    os::ProcessWatch watch;
    os::Mapping memory;
    std::optional<wire::RingReader> ring;  // The command itself is followed even without a probe.
    // What to report if it neither takes its ring nor says why.
    const Problem* if_silent = nullptr;
  };

  // `target` becomes process 0.
  Collector(os::Listener listener, const wire::Settings& settings, Feed& feed,
            Diagnostics& diagnostics, pid_t target, bool keep_arguments);

  void SetGate(uint32_t counter);
  // For a process that the probe is brought into, which may be another user's if we are root.
  void Expect(pid_t pid) { expected_.insert(pid); }
  // Tells those probes to leave, also any that comes later.
  void AskToLeave();
  void Accept();
  // Tells the probes that we are alive.
  void Heartbeat();
  // Returns the number of bytes read.
  size_t Drain();
  // The target's end is reported only after this. With no `ending`, its probe's word is taken.
  void ReleaseTarget(std::optional<wire::Ending> ending);

  // Reports the processes that have not taken their rings, and are still running or queued.
  void Finish();

  const std::list<Process>& processes() const { return processes_; }
  int descriptor() const { return listener_.descriptor(); }

 private:
  void Attach(const os::Peer& peer);
  size_t RingBytesFor(pid_t pid) const;
  bool IsLate() const;
  Process& Add(pid_t pid);
  void Describe(const Process& process);
  size_t Drain(Process& process);
  void End(const Process& process, std::optional<wire::Ending> known);
  void ReportIfNotAttached(const Process& process);

  os::Listener listener_;
  wire::Settings settings_;
  Feed& feed_;
  Diagnostics& diagnostics_;
  std::list<Process> processes_;
  std::set<pid_t> expected_;
  bool asked_to_leave_ = false;
  uint32_t next_number_ = 0;
  uint32_t gate_ = 0;
  int64_t heartbeat_ns_ = 0;
  int64_t nobody_waited_ns_ = os::NowNs();  // When the listener's queue was last found empty.
  pid_t target_;
  bool keep_arguments_;
  bool target_released_ = false;
  std::optional<wire::Ending> target_ending_;
};

}  // namespace wg::record
