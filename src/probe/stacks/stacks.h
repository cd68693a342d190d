// Host stacks and operators, as the back ends see them.
#pragma once

#include <atomic>

#include "probe/guard.h"
#include "probe/thread_state.h"

namespace wg::probe::stacks {

class Python;

// Null unless detail is sampled.
inline std::atomic<DetailWindows*> detail_windows;

// Finds Python and PyTorch, and starts the CPU sampler, as far as the settings ask for them. Call
// it where the loader may be used; more calls for one session do nothing.
void Start(Session& session) noexcept;
// For when capture has gone off for some time: PyTorch need not report its operators meanwhile.
void EndDetail() noexcept;
// For a session that has ended.
void Stop() noexcept;

void BeforeRareCall(ThreadState& thread, wire::Role role, const char* name,
                    bool in_window) noexcept;

// Sends the calling thread's stack for the call that it writes next, if that is to have one. `name`
// is that of a launch's kernel, or else the call's; only its address is used.
inline void BeforeCall(ThreadState& thread, wire::Role role, const char* name) noexcept {
  const bool launches = role == wire::Role::kLaunch;
  DetailWindows* windows = detail_windows.load(std::memory_order_acquire);
  bool in_window = false;
  if (windows != nullptr) {
    Guarded([&] {
      in_window =
          windows->BeforeCall(thread.trail, launches ? reinterpret_cast<uint64_t>(name) : 0);
    });
  }
  const wire::Settings& settings = thread.session.settings();
  if (in_window || !launches || settings.stacks || settings.torch) [[unlikely]]
    BeforeRareCall(thread, role, name, in_window);
}

// The same for a node that the thread adds to a graph.
void BeforeGraphNode(ThreadState& thread) noexcept;
// And for the collective that it writes next.
void BeforeCollective(ThreadState& thread) noexcept;
// And for the tensor. Returns the outermost nn.Module that the thread is in, or 0.
uint64_t BeforeTensor(ThreadState& thread) noexcept;
void OnGraphCapture(bool begins) noexcept;
// Null if there is none that can be read.
const Python* Interpreter() noexcept;

// Sends autograd's number for the operator that the thread pushes next.
void BeforeNumberedOperator(ThreadState& thread, int64_t sequence, bool is_forward) noexcept;

}  // namespace wg::probe::stacks
