#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "probe/backend.h"

namespace wg::probe {

class Session;

// Whether this process records. It does while both the recorder (through its gate) and the program
// (through a trigger or the SDK) want it to. Work belongs to the window in which its call began.
class Capture {
 public:
  Capture(Session& session, const std::atomic<uint32_t>& gate);

  // Odd while capture is on, and different whenever it has been on in between.
  uint32_t window() const { return window_.load(std::memory_order_acquire); }
  bool on() const { return (window() & 1) != 0; }

  // Catches up with the recorder's gate. The service thread does this too; an entry point should do
  // it before it asks on(), unless it runs inside a call to CUDA.
  void Refresh() {
    if (gate_.load(std::memory_order_relaxed) != seen_gate_.load(std::memory_order_relaxed))
        [[unlikely]] {
      const std::lock_guard lock(mutex_);
      Apply();
    }
  }

  // A session that began late is off until this call, so that its set-up is in no window.
  void OnSetUp();

  // The configured trigger began. Returns whether that turned capture on, given the number to skip
  // and to take; if so, call Stop at its end.
  bool StartByTrigger();
  // The program's explicit wish, which needs no trigger to be configured.
  void Start();
  void Stop();

  // Whether the program may still open a window with cudaProfilerStart.
  bool awaits_profiler_start() const;

  void AddBackend(Backend& backend);

 private:
  void Want(bool on);
  void Apply();

  Session& session_;
  const std::atomic<uint32_t>& gate_;
  std::atomic<uint32_t> seen_gate_;
  std::atomic<uint32_t> window_;
  std::mutex mutex_;
  bool wanted_;
  std::atomic<uint64_t> triggers_ = 0;
  std::vector<Backend*> backends_;
};

}  // namespace wg::probe
