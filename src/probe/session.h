// The probe's tie to a recorder. Under a launcher a process has one, which is never destroyed:
// other threads and exit handlers may record until the process is gone. A program that records
// itself, or that `trace --pid` joins, has one for each recording. That is freed only long after
// its end, when no thread can still be in the middle of a record.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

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

class Session : public std::enable_shared_from_this<Session> {
 public:
  // Connects on first use, and again in the child of a fork, which gets a new Session with no back
  // ends. Null if there is no recorder.
  static Session* Get() noexcept;
  // Like Get, but it never connects.
  static Session* Current() noexcept { return current.load(std::memory_order_acquire); }
  // Connects a program that is running to the recorder at that socket.
  static Session* Begin(const char* socket_name) noexcept;
  // Waits for the GPU's work, sends the last results and detaches the back ends. Capture goes off
  // after that wait, or with `at_once` before it.
  void End(bool at_once = false);
  // For after End, once the recorder has read it all.
  void ReleaseRing() { memory_.Discard(); }

  // Higher than that of any earlier session of this process or its parent. The first is 0.
  uint32_t number() const { return number_; }
  // Whether the program started it, perhaps with ranges open and the runtimes in use.
  bool began_late() const { return began_late_; }
  bool ended() const { return ended_; }
  // Makes an object that lasts as long as the session.
  template <class Part, class... Arguments>
  Part& Make(Arguments&&... arguments) {
    auto part = std::make_shared<Part>(std::forward<Arguments>(arguments)...);
    const std::lock_guard lock(parts_mutex_);
    parts_.push_back(part);
    return *part;
  }
  // For OpenCL, whose calls must find their back end with no lock.
  std::atomic<Backend*>& opencl() { return opencl_; }

  wire::RingHeader& ring_header() { return chunks_.header(); }
  const wire::Settings& settings() const { return settings_; }
  uint64_t Ticks() const { return os::ReadTicks(settings_.use_tsc); }
  Capture& capture() { return capture_; }

  LockedLane Definitions() { return {definitions_mutex_, definitions_}; }
  LockedLane Results() { return {results_mutex_, results_}; }
  // Adds a diagnostic to the trace. Those with the same code and message add up their counts.
  void Notify(wire::Severity severity, std::string_view code, std::string_view message,
              uint64_t count = 1);

  // Call it once the back end's runtime is loaded: exit handlers run last to first, and the final
  // Collect has to come before that runtime's own clean-up. `backend` must outlast the session.
  void AddBackend(Backend& backend);
  // Has every back end Collect, and waits a bounded time for that. Safe in a signal handler.
  void CollectNow() { service_.CollectNow(); }
  void Wake() { service_.Wake(); }
  bool is_service_thread() const { return Service::is_this_thread(); }
  bool exiting() const { return service_.exiting(); }
  uint32_t exiting_thread() const { return service_.exiting_thread(); }

 private:
  friend class ThreadState;

  Session(os::Mapping memory, bool began_late);
  static void ConnectOnce(const char* socket_name, bool late) noexcept;
  static Session* Connect(const char* socket_name, bool late);
  static void Keep(std::shared_ptr<Session> session);
  static void ResetInChild();
  static void OnExit();
  static void OnLeave(int how);
  void SendIdentity();

  static inline std::atomic<Session*> current;

  os::Mapping memory_;
  wire::ChunkSource chunks_;
  const wire::Settings settings_;
  const int pid_;
  const uint32_t number_;
  const bool began_late_;
  std::atomic<bool> ended_ = false;
  std::atomic<int64_t> free_after_ns_ = INT64_MAX;
  std::atomic<uint32_t> next_lane_{wire::kFirstThreadLane};
  std::mutex definitions_mutex_;
  Lane definitions_;
  std::mutex results_mutex_;
  Lane results_;
  Capture capture_;
  Service service_;
  std::atomic<Backend*> opencl_ = nullptr;
  std::mutex parts_mutex_;
  std::vector<std::shared_ptr<void>> parts_;
};

}  // namespace wg::probe
