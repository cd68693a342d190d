#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "os/wakeup.h"
#include "probe/backend.h"

namespace wg::probe {

class Session;

// The probe's one thread, which exists once there is a back end. All collecting happens on it, even
// at exit: a driver call may block for ever, and then the program's threads only have to stop
// waiting for us.
class Service {
 public:
  Service(Session& session, os::Wakeup& wake);

  void AddBackend(Backend& backend);
  std::vector<Backend*> Backends();
  // Ends the thread, without waiting for that.
  void Stop();
  void CollectNow();
  void Wake() { wake_.Send(); }
  // Collects, and from then on only when asked to, since the runtimes are being torn down.
  void BeginExit();
  bool exiting() const { return exiting_thread_ != 0; }
  uint32_t exiting_thread() const { return exiting_thread_; }
  static bool is_this_thread() { return runs_here; }

 private:
  static inline constinit thread_local bool runs_here = false;

  void Run();
  template <class Visit>
  void ForEachBackend(Visit visit);

  Session& session_;
  os::Wakeup& wake_;
  std::mutex mutex_;
  std::vector<Backend*> backends_;
  std::atomic<bool> running_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<uint32_t> exiting_thread_ = 0;
  std::atomic<bool> stuck_ = false;
  std::atomic<uint64_t> asked_ = 0;
  std::atomic<uint64_t> served_ = 0;
};

}  // namespace wg::probe
