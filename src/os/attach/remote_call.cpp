#include "os/attach/remote_call.h"

#include <sys/prctl.h>

#include <algorithm>
#include <filesystem>

#include "base/parallel.h"
#include "os/attach/borrowed_thread.h"
#include "os/attach/loaded_library.h"
#include "os/attach/refusals.h"
#include "os/attach/thread_search.h"
#include "os/file.h"
#include "os/process_info.h"

namespace wg::os {
namespace {

constexpr int64_t kSearchTimeoutNs = 5 * kSecondNs;
// It goes on the thread's stack.
constexpr size_t kLongestArgumentBytes = 64 << 10;

// What dlerror says. A call gives only the lower half of its result, so each address with that half
// is tried until one holds a message.
std::string LoaderMessage(const TargetProcess& target, BorrowedThread& thread) {
  constexpr uint64_t kHalf = 1ULL << 32;
  if (target.glibc.dlerror == 0) return "dlopen failed";
  const uint32_t lower_half = thread.Call("dlerror", target.glibc.dlerror);
  for (const Region& mapping : RegionsOf(target.pid)) {
    const uint64_t address = mapping.start + (lower_half - mapping.start) % kHalf;
    if (address >= mapping.end || !mapping.writable || mapping.inode != 0) continue;
    std::string text = target.memory.ReadText(address, 1024);
    if (text.find(": ") != std::string::npos &&
        std::ranges::none_of(text, [](unsigned char letter) { return letter < ' '; })) {
      return text;
    }
  }
  return "dlopen failed";
}

uint64_t FunctionIn(const TargetProcess& target, const std::string& library, const char* function) {
  // By its path if the file was replaced after it was loaded. By its inode if the process has
  // another root folder, from which /proc shows a longer path.
  const uint64_t inode = StatusOfFile(library).value_or(FileStatus{}).id.second;
  const auto is_library = [&](const Region& mapping) {
    return mapping.path == library || (mapping.inode == inode && mapping.path.ends_with(library));
  };
  const auto found = LoadedLibrary::Find(target.memory, RegionsOf(target.pid), is_library);
  return found.empty() ? 0 : found[0].Function(function);
}

void LoadAndCall(const TargetProcess& target, StoppedThread stopped, const std::string& library,
                 const char* function, std::string_view argument) {
  BorrowedThread thread(target, std::move(stopped), {library, argument});
  std::string failure;
  // Also if the library is mapped already: another thread may still be loading it, and dlopen waits
  // for that.
  if (thread.Call("dlopen", target.glibc.dlopen, thread.AddressOfText(0),
                  target.glibc.dlopen_flags) == 0) {
    failure = fmt::format("it cannot load {}: {}", library, LoaderMessage(target, thread));
  } else if (const uint64_t address = FunctionIn(target, library, function)) {
    thread.Call(function, address, thread.AddressOfText(1));
  } else {
    failure = fmt::format("the {} that it has loaded has no function {}", library, function);
  }
  thread.GiveBack();
  if (!failure.empty()) throw CannotAttach(target.pid, failure);
}

void FindThreadAndCall(pid_t pid, const std::string& library, const char* function,
                       std::string_view argument) {
  ThreadSearch search(pid, library);
  for (;;) {
    // Each round looks afresh, since threads and libraries come and go.
    ProcessMemory memory(pid);
    CheckAttachable(pid, library);
    const std::optional<TargetProcess> target = TargetProcess::Inspect(pid, std::move(memory));
    if (auto stopped = target ? search.TryThreads(*target) : std::nullopt) {
      LoadAndCall(*target, std::move(*stopped), library, function, argument);
      return;
    }
    if (search.ElapsedNs() > kSearchTimeoutNs) {
      throw CannotAttach(
          pid, target ? search.obstacle() : "it has not loaded a glibc that Warpglass knows");
    }
    SleepNs(std::clamp<int64_t>(search.ElapsedNs() / 100, 100'000, 2 * kMillisecondNs));
  }
}

}  // namespace

void CallInProcess(pid_t pid, const std::string& library, const char* function,
                   std::string_view argument) {
  if (!cpu::kCalls.supported) throw CannotAttach(pid, "attaching works only on x86-64 so far");
  if (pid == ProcessId()) throw CannotAttach(pid, "it is Warpglass itself");
  if (argument.size() > kLongestArgumentBytes) throw CannotAttach(pid, "the request is too long");
  std::error_code error;
  const std::string path = std::filesystem::canonical(library, error);
  if (error) throw CannotAttach(pid, fmt::format("cannot find {}: {}", library, error.message()));

  // A traced thread can be detached only while it is stopped. But the kernel lets go of it in any
  // state when its tracer ends, so the tracer is a thread that lasts only for this call.
  auto tracer = Async([&] {
    prctl(PR_SET_NAME, kTracerThreadName);
    prctl(PR_SET_TIMERSLACK, 1000);  // Or each of its short sleeps would take 50 us longer.
    FindThreadAndCall(pid, path, function, argument);
  });
  // Anything can go wrong with a process that is ending. CheckRunning then throws the real cause.
  try {
    tracer.get();
  } catch (const ThreadEnded&) {
    // The threads of a process do not all end at once.
    for (int i = 0; i < 100; ++i, SleepNs(10 * kMillisecondNs)) CheckRunning(pid);
    throw CannotAttach(pid, "the thread that ran the call has ended, or the process called exec");
  } catch (const AttachError&) {
    CheckRunning(pid);
    throw;
  }
}

}  // namespace wg::os
