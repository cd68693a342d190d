// Runs functions on a stopped thread of another process, and puts the thread back.
//
// There are two ways back. Before the first call, signal frames are written below the thread's
// stack pointer, and every call returns into them:
//
//     function -> keep its result -> restore errno -> clear the marker -> the program
//
// So the thread needs no tracer to get back. But rt_sigreturn forgets how much of a sleep was left,
// and a signal that has arrived meanwhile does not interrupt the system call that is made anew. A
// tracer that is still there therefore stops the thread before the first frame, and restores it
// exactly. After each single step of that, the frames would still do.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "os/attach/target_process.h"
#include "os/attach/traced_thread.h"

namespace wg::os {

struct StoppedThread {
  std::unique_ptr<TracedThread> thread;
  cpu::GeneralRegisters registers;
  long system_call = -1;  // The one that it has to go back into, as the program made it.
};

// The word that marks a stack as holding an unfinished call, if it lies at `address`.
inline uint64_t CallMarkerAt(uint64_t address) { return address ^ 0x7761'7270'676c'6173; }

// All methods may throw ThreadEnded or an AttachError. The thread then gets back by itself.
class BorrowedThread {
 public:
  // Copies `texts` to the thread's stack, for use as arguments.
  BorrowedThread(const TargetProcess& target, StoppedThread stopped,
                 const std::vector<std::string_view>& texts);

  uint64_t AddressOfText(size_t index) const { return text_addresses_[index]; }
  // Returns the lower half of the result. `name` is for messages.
  uint32_t Call(std::string_view name, uint64_t function, uint64_t first = 0, uint64_t second = 0);
  void GiveBack();

 private:
  void WriteFrames(const std::vector<std::string_view>& texts);
  void Write(uint64_t address, std::string_view bytes) const;

  const TargetProcess& target_;
  StoppedThread stopped_;
  TracedThread& thread_;
  std::string vector_state_;
  uint64_t blocked_signals_;
  uint64_t errno_address_ = 0;
  std::string errno_bytes_;

  std::vector<uint64_t> text_addresses_;
  uint64_t marker_address_ = 0;
  uint64_t call_sp_ = 0;
  bool restart_block_lost_ = false;
};

}  // namespace wg::os
