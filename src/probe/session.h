// The probe's tie to the recorder, one for each process. Nothing here is ever destroyed: other
// threads and exit handlers may record until the process is gone.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "os/clock.h"
#include "os/shared_memory.h"
#include "probe/capture.h"
#include "probe/lane.h"
#include "probe/service.h"

namespace wg::probe {

// A lane that any thread may write to. It stays locked while this object lives.
class LockedLane {
 public:
  LockedLane(std::mutex& mutex, Lane& lane) : lock_(mutex), lane_(lane) {}
  Lane* operator->() const { return &lane_; }
  Lane& operator*() const { return lane_; }

 private:
  std::lock_guard<std::mutex> lock_;
  Lane& lane_;
};

class Session {
 public:
  // Connects on first use, and again in the child of a fork, which gets a new Session with no back
  // ends. Null if there is no recorder.
  static Session* Get() noexcept;
  // Like Get, but tries again if there was no recorder before.
  static Session* Retry() noexcept;
  // The recorder has finished before the process. Capture stays off, and nothing waits for chunks.
  void OutliveRecorder();

  const wire::Settings& settings() const { return settings_; }
  uint64_t Ticks() const { return os::ReadTicks(settings_.use_tsc); }
  Capture& capture() { return capture_; }

  LockedLane Definitions() { return {definitions_mutex_, definitions_}; }
  LockedLane Results() { return {results_mutex_, results_}; }
  // Adds a diagnostic to the trace. Those with the same code and message add up their counts.
  void Notify(wire::Severity severity, std::string_view code, std::string_view message,
              uint64_t count = 1);

  // Call it once the back end's runtime is loaded: exit handlers run last to first, and the final
  // Collect has to come before that runtime's own clean-up. `backend` is never destroyed.
  void AddBackend(Backend& backend);
  // Has every back end Collect, and waits a bounded time for that. Safe in a signal handler.
  void CollectNow() { service_.CollectNow(); }
  void Wake() { service_.Wake(); }
  bool exiting() const { return service_.exiting(); }
  uint32_t exiting_thread() const { return service_.exiting_thread(); }

 private:
  friend class ThreadState;

  explicit Session(os::Mapping memory);
  static Session* Connect();
  static void ResetInChild();
  static void OnExit();
  static void OnLeave(int how);
  void SendIdentity();

  os::Mapping memory_;
  wire::ChunkSource chunks_;
  const wire::Settings settings_;
  const int pid_;
  std::atomic<uint32_t> next_lane_{wire::kFirstThreadLane};
  std::mutex definitions_mutex_;
  Lane definitions_;
  std::mutex results_mutex_;
  Lane results_;
  Capture capture_;
  Service service_;
};

}  // namespace wg::probe
