// Looks at other threads of this process without stopping them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "os/cpu/cpu.h"
#include "wire/stack_records.h"

namespace wg::probe::stacks {

struct ThreadActivity {
  bool blocked = false;   // Else it runs, or waits only for a core.
  os::cpu::Registers at;  // Where it is blocked, if the system says.
  wire::Waiting waits_for = wire::Waiting::kUnknown;
};

// Nothing, and -1, if the thread is gone.
std::optional<ThreadActivity> ActivityOfThread(uint32_t thread);
int64_t ThreadCpuNs(uint32_t thread);
// By its system calls that have returned. 0 if the system does not say.
int64_t BytesWrittenBy(uint32_t thread);

// Gives the calling thread an empty table of descriptors of its own, where the system can, so that
// the program never finds a number taken by one of ours.
void LeaveSharedDescriptors();

struct PerfSample {
  // 0 if that part of the stack was not copied.
  uint64_t WordAt(uint64_t address) const;

  os::cpu::Registers at;
  std::vector<char> stack;  // From at.sp up.
};

// Has the kernel copy a thread's registers and stack each time that it has run for an interval. It
// holds a mapping, and no descriptor.
class PerfSampler {
 public:
  // `error` receives the errno of a failure.
  static std::optional<PerfSampler> Open(uint32_t thread, int64_t interval_ns, int& error);

  // Returns how many samples were taken since the last call, and sets `sample` to the last.
  int64_t TakeLatest(PerfSample& sample);

 private:
  struct Unmap {
    void operator()(char* ring) const;
  };

  explicit PerfSampler(char* ring) : ring_(ring) {}
  void Copy(uint64_t position, void* to, size_t size) const;

  std::unique_ptr<char, Unmap> ring_;
};

}  // namespace wg::probe::stacks
