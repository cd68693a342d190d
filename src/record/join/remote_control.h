// How `trace --pid` drives a job that was started under `trace --paused`, with no ptrace.
//
// The job's recorder listens under a name that follows from its launcher's process id. It answers a
// connection with a Reply, once CUPTI is attached. Capture is then on until the caller sends a byte
// or goes. Once the last results are in, the recorder sends a descriptor of its trace, from which
// the caller cuts its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "os/sockets/local_socket.h"
#include "record/collector.h"
#include "record/gate.h"
#include "record/trace_output.h"

namespace wg::record {

std::string ControlSocketOf(pid_t launcher);

enum class Reply : char { kCapturing = 'c', kNotPaused = 'n', kOtherUser = 'u', kNoFile = 'f' };

// The recorder's side.
class RemoteControl {
 public:
  // With no launcher, or if the socket cannot be had, it does nothing.
  RemoteControl(pid_t launcher, Gate& gate, const Collector& collector, const RunScope& run,
                TraceOutput& output);

  void Poll();
  // The trace's file is up to date. `is_last` says that it is finished.
  void OnFlushed(bool is_last);

 private:
  void Admit(os::Peer peer);
  bool IsAnyAttaching() const;

  Gate& gate_;
  const Collector& collector_;
  const RunScope& run_;
  TraceOutput& output_;
  std::optional<os::Listener> listener_;
  std::optional<os::Peer> caller_;
  int64_t answer_by_ns_ = 0;  // Until the caller has been told that capture is on.
  int64_t off_since_ns_ = 0;  // Once the caller has had enough.
  int64_t last_work_ns_ = 0;
  uint64_t work_ = 0;
};

}  // namespace wg::record
