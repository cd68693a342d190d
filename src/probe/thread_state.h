#pragma once

#include <array>
#include <memory>

#include "probe/lane.h"
#include "probe/range_stacks.h"
#include "probe/session.h"
#include "probe/stacks/detail_windows.h"

namespace wg::probe {

namespace stacks {
class ThreadStacks;
}

// What the probe keeps for one of the program's threads. It ends with the thread, whose chunk the
// recorder then takes back. A thread gets a new one in each session.
class ThreadState {
 public:
  // Null if there is no recorder.
  static ThreadState* Get() noexcept {
    ThreadState* state = current;
    return state != nullptr && &state->session == Session::Current() ? state : Create();
  }

  const std::shared_ptr<Session> held_session;
  Session& session;
  RangeStacks ranges;
  Lane lane;
  std::shared_ptr<stacks::ThreadStacks> stacks;  // From its first stack on.
  stacks::LaunchTrail trail;
  // The operators whose texts the lane has sent, by their numbers.
  std::array<uint64_t, 2048> operator_keys{};

 private:
  friend class Session;

  explicit ThreadState(Session& owner);
  static ThreadState* Create() noexcept;
  static void Destroy(void* state);
  static void Abandon();
  static void Delete(ThreadState* state);
  void SendSystemName();

  // That of the session before, which a call that is still in progress may be using.
  ThreadState* previous_ = nullptr;

  static inline constinit thread_local ThreadState* current = nullptr;
  static inline constinit thread_local ThreadState* before_fork = nullptr;
};

}  // namespace wg::probe
