#include "os/attach/thread_search.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <set>

#include "os/attach/refusals.h"
#include "os/attach/safe_point.h"
#include "os/attach/system_calls.h"
#include "os/file.h"
#include "os/process_info.h"

namespace wg::os {
namespace {

// How long to wait for a better kind of thread, if the process has one.
constexpr int64_t kWaitForDriverNs = 100 * kMillisecondNs;
constexpr int64_t kWaitForRunningNs = 300 * kMillisecondNs;
// Some tracers, such as py-spy, stay only for a moment.
constexpr int64_t kWaitForTracerNs = 300 * kMillisecondNs;
constexpr int64_t kStopTimeoutNs = 5 * kSecondNs;
// EPERM is also the answer for a thread that is ending, or that another tracer is just leaving.
constexpr int kMostRefusals = 20;

std::string ThreadFile(pid_t pid, pid_t thread, std::string_view name) {
  return ReadSmallFile(fmt::format("/proc/{}/task/{}/{}", pid, thread, name)).value_or("");
}

struct Candidates {
  std::vector<pid_t> threads;  // The best first.
  size_t of_driver = 0;
};

Candidates CandidatesOf(pid_t pid) {
  Candidates found;
  std::vector<pid_t> others;
  std::set<std::string> driver_names;
  for (const pid_t thread : ThreadsOf(pid)) {
    if (thread == pid) continue;
    const std::string name = ThreadFile(pid, thread, "comm");
    // The probe's threads and an allocator's may sleep with a lock that the call needs.
    if (name.starts_with("warpglass") || name.starts_with("jemalloc")) continue;
    // A thread that an earlier call has started, such as CUPTI's, inherits the name of the thread
    // that was borrowed. So only the oldest with each name counts as the driver's.
    const bool of_driver = (name.starts_with("cuda-EvtHandlr") || name.starts_with("cuda0")) &&
                           driver_names.insert(name).second;
    (of_driver ? found.threads : others).push_back(thread);
  }
  found.of_driver = found.threads.size();
  found.threads.insert(found.threads.end(), others.begin(), others.end());
  found.threads.push_back(pid);
  return found;
}

// What a thread is blocked in, found without disturbing it. Nothing if it runs.
std::optional<WaitKind> PeekAtWait(pid_t pid, pid_t thread) {
  // "NUMBER ARGUMENT... SP PC", or "running", or "-1 SP PC" in a page fault.
  const std::string line = ThreadFile(pid, thread, "syscall");
  if (line.starts_with("running") || line.starts_with("-1")) return std::nullopt;
  if (line.empty()) return WaitKind::kNeedsRepair;  // Some sandboxes lack the file.
  char* rest = nullptr;
  cpu::SystemCallState call{.number = std::strtol(line.c_str(), &rest, 10)};
  for (uint64_t& argument : call.arguments) argument = std::strtoull(rest, &rest, 16);
  return KindOfWait(call);
}

}  // namespace

std::optional<StoppedThread> ThreadSearch::TryThreads(const TargetProcess& target) {
  if (IsTraced(pid_)) return std::nullopt;
  Candidates candidates = CandidatesOf(pid_);
  const bool only_driver = candidates.of_driver > 0 && ElapsedNs() < kWaitForDriverNs;
  if (only_driver) candidates.threads.resize(candidates.of_driver);

  std::vector<pid_t> running, needing_repair;
  for (const pid_t thread : candidates.threads) {
    const std::optional<WaitKind> wait = PeekAtWait(pid_, thread);
    if (!wait) {
      running.push_back(thread);
    } else if (wait == WaitKind::kNeedsRepair) {
      needing_repair.push_back(thread);
    } else if (wait == WaitKind::kUnsafe) {
      NoteUnsafe(thread, kInUnsafeWait);
    } else if (auto stopped = TryToStop(target, thread)) {
      return stopped;
    }
  }
  if (only_driver) return std::nullopt;
  std::vector<pid_t> rest = running;
  if (running.empty() || ElapsedNs() > kWaitForRunningNs) {
    rest.insert(rest.end(), needing_repair.begin(), needing_repair.end());
  }
  for (const pid_t thread : rest) {
    // Trying the others took time, in which it may have begun a wait.
    if (PeekAtWait(pid_, thread) == WaitKind::kUnsafe) continue;
    if (auto stopped = TryToStop(target, thread)) return stopped;
  }
  return std::nullopt;
}

std::optional<StoppedThread> ThreadSearch::TryToStop(const TargetProcess& target, pid_t thread) {
  StoppedThread stopped{.thread = std::make_unique<TracedThread>(pid_, thread)};
  TracedThread& traced = *stopped.thread;
  const std::string wait_channel = ThreadFile(pid_, thread, "wchan");
  if (!Seize(traced)) return std::nullopt;
  try {
    traced.Interrupt();
    const auto stop = traced.WaitForStop(NowNs() + kStopTimeoutNs);
    if (!stop) {
      throw CannotAttach(pid_, fmt::format("its thread {} is stuck in the kernel", thread));
    }
    stopped.registers = traced.Registers();
    const cpu::SystemCallState call = cpu::PositionOf(stopped.registers).call;
    if (stop == TracedThread::Stop::kJobControl) throw ProcessStopped(pid_);
    if (FailedOnlyForInterruption(call)) {
      // With this result the program sees EINTR only if a signal handler runs, as it would have.
      stopped.registers =
          cpu::LeavingSystemCall(stopped.registers, call.number, kRestartUnlessHandled);
      traced.SetRegisters(stopped.registers);
    }
    if (stop != TracedThread::Stop::kInterrupt) return std::nullopt;

    const cpu::ThreadPosition at = cpu::PositionOf(stopped.registers);
    if (WillRestart(at.call)) {
      stopped.system_call = OriginalSystemCall(target.memory, at, wait_channel);
    }
    const std::string_view why = WhyUnsafe(target, stopped, library_);
    if (why.empty()) return stopped;
    NoteUnsafe(thread, why);
  } catch (const ThreadEnded&) {
    NoteUnsafe(thread, "has ended");
  }
  return std::nullopt;
}

bool ThreadSearch::Seize(TracedThread& thread) {
  const int error_number = thread.Seize();
  if (error_number == 0) {
    refusals_ = 0;
    return true;
  }
  if (error_number == ESRCH || IsTraced(thread.id()) || StatusFields(thread.id()).Ended()) {
    return false;
  }
  if (++refusals_ >= kMostRefusals) throw PtraceForbidden(pid_, error_number);
  return false;
}

bool ThreadSearch::IsTraced(pid_t thread) {
  const auto tracer = static_cast<pid_t>(StatusFields(thread).Number("TracerPid"));
  if (tracer == 0) return false;
  const StatusFields status(tracer);
  if (status.Ended()) return true;
  obstacle_ = fmt::format("it is being traced by {} (process {}), and can have only one tracer",
                          status.Text("Name"), status.Number("Tgid"));
  if (status.Text("Name") != kTracerThreadName && ElapsedNs() > kWaitForTracerNs) {
    throw CannotAttach(pid_, obstacle_ + ".\n  Detach that debugger first");
  }
  return true;
}

void ThreadSearch::NoteUnsafe(pid_t thread, std::string_view why) {
  obstacle_ = fmt::format(
      "none of its threads came to a point where it can safely load a library. "
      "Thread {}, for one, {}",
      thread, why);
}

}  // namespace wg::os
