#include "os/attach/safe_point.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

#include "os/attach/system_calls.h"
#include "os/file.h"

namespace wg::os {
namespace {

// For the frames, the loader, and the library's own code.
constexpr uint64_t kStackNeededBytes = 256 << 10;
// How far up a stack to look for a signal handler or an earlier call.
constexpr uint64_t kStackSearchedBytes = 256 << 10;

bool StartsWithAny(const Region& code, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](auto start) { return code.FileName().starts_with(start); });
}

bool IsAllocator(const Region& code) {
  return StartsWithAny(
      code, {"libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc", "libasan", "libtsan"});
}

// Code that may hold a lock while it runs. The vDSO is called from all of these; the unwinder of
// libgcc_s runs under a lock of the loader; and the library to load will call the GPU's.
bool RunsUnderLocks(const Region& code) {
  return IsLibraryNamed(code, "libc") || IsLibraryNamed(code, "libpthread") ||
         IsLibraryNamed(code, "libdl") ||
         StartsWithAny(code, {"[vdso]", "libgcc_s", "libcuda.", "libcupti", "libnvidia-"});
}

uint64_t MainStackLimit(pid_t thread) {
  const std::string limits = ReadSmallFile(fmt::format("/proc/{}/limits", thread)).value_or("");
  constexpr std::string_view kLabel = "Max stack size";
  const size_t at = limits.find(kLabel);
  if (at == std::string::npos) return 0;
  const uint64_t bytes = std::strtoull(&limits[at + kLabel.size()], nullptr, 10);
  return bytes != 0 ? bytes : UINT64_MAX;  // "unlimited"
}

// The top of the thread's stack, or 0 if too little is left below `at.sp`. That is also the answer
// on a coroutine's or an alternate stack, whose size cannot be told.
uint64_t TopOfRoomyStack(const TargetProcess& target, pid_t thread, const cpu::ThreadPosition& at) {
  const Region* stack = RegionAt(target.mappings, at.sp);
  if (stack == nullptr || !stack->writable) return 0;
  const uint64_t lowest = at.sp - kStackNeededBytes;
  if (stack->path == "[stack]") {
    // It grows on demand.
    return stack->end - lowest <= MainStackLimit(thread) ? stack->end : 0;
  }
  // glibc puts a thread's descriptor at the top of its stack.
  if (at.thread_pointer < at.sp || at.thread_pointer >= stack->end || lowest < stack->start)
    return 0;
  if (stack->path == "[heap]") return 0;
  // Since glibc 2.42, guard pages need not be mappings of their own. Reading stops at them.
  const Region* below = RegionAt(target.mappings, stack->start - 1);
  const bool only_stack =
      below != nullptr && !below->readable && stack->end - at.thread_pointer < 65536;
  const bool roomy =
      only_stack || target.memory.Read(lowest, kStackNeededBytes).size() == kStackNeededBytes;
  return roomy ? at.thread_pointer : 0;
}

// A signal handler may have interrupted malloc, and a call whose tracer has died may be anywhere in
// the library.
std::string_view FindInterruption(const TargetProcess& target, const TracedThread& thread,
                                  uint64_t sp, uint64_t top) {
  sp -= sp % sizeof(uint64_t);
  const std::string stack = target.memory.Read(sp, std::min(top - sp, kStackSearchedBytes));
  if (stack.empty()) return "has a stack that cannot be read";
  for (size_t at = 0; at < stack.size(); at += sizeof(uint64_t)) {
    const auto word = EntryAt<uint64_t>(stack, at / sizeof(uint64_t));
    if (word == CallMarkerAt(sp + at)) return "is still in an earlier call from Warpglass";
    if (word != target.glibc.signal_return) continue;
    // Old frames linger in unused parts of a stack. A handler that runs has its signal blocked.
    const auto before = cpu::BlockedSignalsOfFrame(std::string_view(stack).substr(at));
    if (before && (thread.BlockedSignals() & ~*before) != 0) return "is in a signal handler";
  }
  return {};
}

}  // namespace

std::string_view WhyUnsafe(const TargetProcess& target, const StoppedThread& stopped,
                           const std::string& library) {
  constexpr std::string_view kInLockedCode = "is inside libc, the loader, an allocator or a driver";
  cpu::ThreadPosition at = cpu::PositionOf(stopped.registers);
  const Region* code = RegionAt(target.mappings, at.pc);
  // These may hold a lock even while they wait.
  if (code == nullptr || StartsWithAny(*code, {"ld-"}) || IsAllocator(*code) ||
      code->path == library)
    return kInLockedCode;
  if (WillRestart(at.call)) {
    at.call.number = stopped.system_call;
    if (KindOfWait(at.call) == WaitKind::kUnsafe) return kInUnsafeWait;
    // Allocators wait through syscall(), which has only its return address on the stack.
    const Region* caller = RegionAt(target.mappings, target.memory.Read<uint64_t>(at.sp));
    if (at.call.number == SYS_futex && caller != nullptr && caller->executable &&
        IsAllocator(*caller)) {
      return kInLockedCode;
    }
  } else if (at.call.number >= 0 || RunsUnderLocks(*code)) {
    return kInLockedCode;
  }
  const uint64_t top = TopOfRoomyStack(target, stopped.thread->id(), at);
  if (top == 0) return "has too little stack left, or runs on a stack of unknown size";
  return FindInterruption(target, *stopped.thread, at.sp, top);
}

}  // namespace wg::os
