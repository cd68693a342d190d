#include "probe/stacks/cpu_sampler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "os/process_info.h"
#include "os/thread.h"
#include "probe/stacks/stack_sender.h"
#include "probe/stacks/thread_probe.h"
#include "probe/stacks/unwinder.h"
#include "probe/thread_state.h"

namespace wg::probe::stacks {
namespace {

constexpr int64_t kListPeriodNs = 50 * os::kMillisecondNs;
constexpr size_t kMaxThreads = 512;
// With many threads the interval stretches, to keep the sampler under a fifth of a core.
constexpr int64_t kRestPerWork = 4;
// A thread that wrote at this rate, 0.5 GB/s, spent much of its time on it.
constexpr int64_t kWriteNsPerByte = 2;

auto& newly_named = *new std::set<uint32_t>;  // Under LockInheritedTables.

class CpuSampler {
 public:
  CpuSampler(ThreadState& own, const Python* python, bool reads_native)
      : session_(own.session),
        lane_(own.lane),
        python_(python),
        in_full_(session_.settings().stacks),
        reads_native_(reads_native && (in_full_ || python == nullptr)),
        sender_(own.lane, python_, false) {}

  void Run() {
    while (!session_.exiting() && !session_.ended()) {
      const int64_t before_ns = os::NowNs();
      const int64_t cpu_before_ns = os::ReadClockNs(CLOCK_THREAD_CPUTIME_ID);
      if (!session_.capture().on()) {
        threads_.clear();
        list_due_ns_ = 0;
      } else {
        if (before_ns >= list_due_ns_) ListThreads(before_ns);
        for (auto& [id, thread] : threads_) Sample(id, thread);
      }
      // The lesser, since a sandbox may count CPU time in long steps.
      const int64_t work_ns = std::min(os::NowNs() - before_ns,
                                       os::ReadClockNs(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
      os::SleepNs(std::max(interval_ns_ - work_ns, kRestPerWork * work_ns));
    }
  }

 private:
  struct Thread {
    std::optional<PerfSampler> perf;
    bool named = false;
    bool ours = false;
    uint64_t python_state = 0;
    PythonStack python;
    WatchedWords watch;
    // As of the last sample.
    uint64_t ticks = 0;
    int64_t time_ns = 0;
    int64_t blocked_at_cpu_ns = -1;
    int64_t written_bytes = 0;
    uint64_t stack = 0;
    wire::Waiting waits_for = wire::Waiting::kUnknown;
  };

  void ListThreads(int64_t now_ns) {
    list_due_ns_ = now_ns + kListPeriodNs;
    {
      const auto lock = LockInheritedTables();
      named_.merge(std::exchange(newly_named, {}));
    }
    const std::vector<pid_t> listed = os::ThreadsOf(pid_);
    const std::set<uint32_t> alive(listed.begin(), listed.end());
    std::erase_if(threads_, [&](const auto& entry) { return !alive.contains(entry.first); });
    for (const uint32_t id : alive) {
      if (!threads_.contains(id)) Add(id);
    }
    std::erase_if(named_, [&](uint32_t id) { return !alive.contains(id); });
    std::map<uint32_t, uint64_t> states;
    memory_.Refresh();
    if (python_ != nullptr) {
      for (const auto [id, state] : python_->Threads(memory_)) states[id] = state;
    }
    for (auto& [id, thread] : threads_) {
      thread.named = named_.contains(id) || static_cast<pid_t>(id) == pid_;
      if (std::exchange(thread.python_state, states[id]) != states[id]) thread.watch.Clear();
    }
  }

  void Add(uint32_t id) {
    if (threads_.size() == kMaxThreads) {
      if (!in_full_ || std::exchange(told_of_limit_, true)) return;
      return session_.Notify(wire::Severity::kWarning, "cpu_samples_partial",
                             fmt::format("Only {} threads of a process are sampled.", kMaxThreads));
    }
    Thread& thread = threads_[id];
    thread.ticks = session_.Ticks();
    thread.time_ns = os::NowNs();
    const auto status = os::StatusOfThread(pid_, static_cast<pid_t>(id));
    thread.ours = static_cast<pid_t>(id) != pid_ && status && status->name.starts_with("warpglass");
    if (thread.ours || !(in_full_ || reads_native_)) return;
    int error = 0;
    thread.perf = PerfSampler::Open(id, interval_ns_, error);
    if (thread.perf || !in_full_ || error == ESRCH || std::exchange(told_of_perf_, true)) return;
    session_.Notify(
        wire::Severity::kInfo, "no_perf_events",
        fmt::format("CPU samples of running threads have no native frames, and cover only threads "
                    "that run Python or use the GPU: perf events were refused ({}). They need "
                    "kernel.perf_event_paranoid at 2 or less, room under `ulimit -l`, and a "
                    "container that allows perf_event_open.",
                    SystemMessage(error)));
  }

  void Sample(uint32_t id, Thread& thread) {
    if (thread.ours) return;
    const int64_t ticks_seen = thread.perf ? thread.perf->TakeLatest(running_) : 0;
    const bool follows = thread.named || thread.python_state != 0;
    wire::CpuSample sample{.thread = id, .end_ticks = session_.Ticks()};
    sample.start_ticks = std::exchange(thread.ticks, sample.end_ticks);
    const int64_t now_ns = os::NowNs();
    const int64_t elapsed_ns = now_ns - std::exchange(thread.time_ns, now_ns);
    if (follows) {
      if (!Follow(id, thread, ticks_seen > 0, sample)) return;
    } else if (ticks_seen > 0) {
      const double share = std::min(
          1.0, static_cast<double>(ticks_seen * interval_ns_) / static_cast<double>(elapsed_ns));
      const auto ticks = static_cast<double>(sample.end_ticks - sample.start_ticks);
      sample.start_ticks = sample.end_ticks - static_cast<uint64_t>(share * ticks);
      thread.python.Clear();
      sample.stack = SendStack(thread, &running_.at, true);
    } else {
      return;
    }
    lane_.Write(sample);
  }

  // False if the thread is gone.
  bool Follow(uint32_t id, Thread& thread, bool has_tick, wire::CpuSample& sample) {
    const int64_t cpu_ns = ThreadCpuNs(id);
    if (cpu_ns < 0) return false;
    if (cpu_ns != thread.blocked_at_cpu_ns) {
      const auto activity = ActivityOfThread(id);
      if (!activity) return false;
      const int64_t written = BytesWrittenBy(id);
      sample.wrote_much =
          written - std::exchange(thread.written_bytes, written) >= interval_ns_ / kWriteNsPerByte;
      memory_.Refresh();
      const bool stayed = ReadPython(thread);
      if (!activity->blocked) {
        // The kernel's sample is up to an interval old. It belongs under these Python frames only
        // if they have not changed since.
        thread.blocked_at_cpu_ns = -1;
        sample.stack = SendStack(thread, has_tick && stayed ? &running_.at : nullptr, true);
        return true;
      }
      // A system that does not say where a thread waits does not count its time exactly either.
      const bool is_known = activity->at.pc != 0 && ThreadCpuNs(id) == cpu_ns;
      thread.blocked_at_cpu_ns = is_known ? cpu_ns : -1;
      thread.stack = SendStack(thread, is_known ? &activity->at : nullptr, false);
      thread.waits_for = activity->waits_for;
    }
    sample.waits_for = thread.waits_for;
    sample.blocked = true;
    sample.stack = thread.stack;
    return true;
  }

  // Returns whether its frames are as they were.
  bool ReadPython(Thread& thread) {
    if (thread.python_state != 0 && thread.watch.Unchanged()) return true;
    for (int tries = thread.python_state != 0 ? 2 : 0; tries > 0; --tries, memory_.Refresh()) {
      thread.watch.Clear();
      if (python_->Read(memory_, thread.python_state, thread.python, &thread.watch))
        return thread.python.frames.empty();
    }
    thread.watch.Clear();
    thread.python.Clear();
    return thread.python_state == 0;
  }

  // `at` is null if the native frames are not known.
  uint64_t SendStack(const Thread& thread, const Registers* at, bool from_copy) {
    const ModulesHeld held;
    native_.clear();
    if (at != nullptr && reads_native_ && held) {
      const auto read = [&](uint64_t address) {
        return from_copy ? running_.WordAt(address) : memory_.Read(address);
      };
      unwinder_.Walk(*at, thread.python.boundary, read, native_);
    }
    return sender_.Send(native_, std::array{PythonPart{thread.python, memory_}});
  }

  Session& session_;
  Lane& lane_;
  const Python* python_;
  // Otherwise a Python program has no native frames, whose symbols would take long to read.
  const bool in_full_;
  const bool reads_native_;
  const pid_t pid_ = getpid();
  const int64_t interval_ns_ = session_.settings().cpu_interval_ns;
  StackSender sender_;
  Unwinder unwinder_;
  Memory memory_{Memory::kChecked};
  PerfSample running_;
  std::vector<uint64_t> native_;
  std::map<uint32_t, Thread> threads_;
  std::set<uint32_t> named_;
  int64_t list_due_ns_ = 0;
  bool told_of_perf_ = false;
  bool told_of_limit_ = false;
};

}  // namespace

void StartCpuSampler(Session& session, const Python* python, bool follows_unloading) {
  if (!follows_unloading && session.settings().stacks) {
    session.Notify(
        wire::Severity::kInfo, "cpu_samples_partial",
        "CPU samples have no native frames: those are safe to read only with Warpglass's "
        "preloaded library. Use `warpglass trace` without --no-preload, and keep LD_PRELOAD as it "
        "is set.");
  }
  const bool started = os::StartBackgroundThread("warpglass-cpu", [=, number = session.number()] {
    LeaveSharedDescriptors();
    ThreadState* own = ThreadState::Get();
    if (own == nullptr || own->session.number() != number) return;
    Guarded([&] { CpuSampler(*own, python, follows_unloading).Run(); });
  });
  if (!started) {
    session.Notify(
        wire::Severity::kWarning, "no_cpu_samples",
        "The probe could not start the thread that takes CPU samples. Raise the limit on "
        "threads (ulimit -u).");
  }
}

void SampleWhenBlocked(uint32_t thread) {
  const auto lock = LockInheritedTables();
  if (newly_named.size() < kMaxThreads) newly_named.insert(thread);
}

}  // namespace wg::probe::stacks
