// Host stacks, as the back ends see them. Nothing here runs without --stacks or --torch.
#pragma once

namespace wg::probe {
class Session;
class ThreadState;
}  // namespace wg::probe

namespace wg::probe::stacks {

// Finds Python and PyTorch, and starts the CPU sampler, as far as the settings ask for them. Call
// it where the loader may be used; more calls for one session do nothing.
void Start(Session& session) noexcept;

// Sends the calling thread's stack, for the record that it writes next.
void SendCallStack(ThreadState& thread, bool launches) noexcept;

}  // namespace wg::probe::stacks
