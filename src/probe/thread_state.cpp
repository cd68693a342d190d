#include "probe/thread_state.h"

#include <pthread.h>
#include <unistd.h>

#include <new>

#include "os/process_info.h"
#include "os/thread.h"
#include "probe/reachable.h"
#include "probe/thread_ids.h"

namespace wg::probe {

ThreadState::ThreadState(Session& owner)
    : held_session(owner.weak_from_this().lock()),
      session(owner),
      lane(owner.chunks_, owner.next_lane_++, os::ThreadId()) {}

ThreadState* ThreadState::Create() noexcept {
  // Unlike a thread_local's destructor, a key's runs again if a later destructor records something,
  // and does not run in exit(), where the program's global destructors still may.
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, Destroy);
    return created;
  }();
  Session* session = Session::Get();
  if (session == nullptr) return nullptr;
  auto* fresh = new (std::nothrow) ThreadState(*session);
  if (fresh == nullptr) return nullptr;
  if (current != nullptr) Delete(std::exchange(current->previous_, nullptr));
  fresh->previous_ = std::exchange(current, fresh);
  KeepReachable(current);
  if (before_fork != nullptr && !session->began_late()) {
    current->ranges.InheritFrom(std::exchange(before_fork, nullptr)->ranges);
  }
  pthread_setspecific(key, current);
  RememberThisThread(session->Ticks());
  current->SendSystemName();
  return current;
}

void ThreadState::Destroy(void* state) {
  if (state != current) return;  // It is the parent's, from before a fork.
  current->SendSystemName();
  current->lane.Close();
  Delete(current->previous_);
  Delete(std::exchange(current, nullptr));
}

void ThreadState::Delete(ThreadState* state) {
  StopKeepingReachable(state);
  delete state;
}

void ThreadState::Abandon() {
  if (current != nullptr) before_fork = std::exchange(current, nullptr);
}

void ThreadState::SendSystemName() {
  lane.Write(wire::ThreadName{.thread = os::ThreadId()},
             os::WithoutTitleArguments(getpid(), os::ThreadName()));
}

}  // namespace wg::probe
