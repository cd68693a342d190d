#include "probe/stacks/stacks.h"

#include <fmt/core.h>
#include <pthread.h>

#include <cerrno>
#include <ranges>

#include "os/thread.h"
#include "probe/memory/allocator_hooks.h"
#include "probe/stacks/backward_caller.h"
#include "probe/stacks/cpu_sampler.h"
#include "probe/stacks/garbage_collections.h"
#include "probe/stacks/stack_sender.h"
#include "probe/stacks/torch_link.h"
#include "probe/stacks/unwinder.h"
#include "probe/thread_state.h"

namespace wg::probe::stacks {
namespace {

// Both hold in the child of a fork.
std::atomic<const Python*> python;
std::atomic<bool> follows_unloading;

std::atomic<uint32_t> last_launcher;  // Not counting autograd threads.

void Prepare(Session& session) {
  static std::atomic<bool> prepared = false;
  if (session.settings().confined) Memory::ReadThroughPipes();
  if (!prepared.exchange(true)) {
    pthread_atfork(nullptr, nullptr, [] { detail_windows = nullptr; });
    follows_unloading = FollowUnloading();
  } else if (python != nullptr || !session.began_late()) {
    return;
  }
  std::string unknown;
  if (const auto found = Python::Find(unknown)) python = new Python(*found);
  if (!unknown.empty()) {
    session.Notify(wire::Severity::kWarning, "unknown_python",
                   fmt::format("The frames of Python {} cannot be read, so stacks have only native "
                               "frames. Use CPython 3.{} to 3.{}, in a build with the GIL.",
                               unknown, kPythonLayouts.front().minor, kPythonLayouts.back().minor));
  }
}

// A thread takes the stacks of its syncs, copies and allocations outside windows too, since one
// that is rare may be slow. Each function gets a few at once, and then one in every period.
class RareCalls {
 public:
  bool Admit(const char* name) {
    constexpr int64_t kPeriodNs = 10 * os::kMillisecondNs, kAtOnce = 16;
    const int64_t now_ns = os::ReadClockNs(CLOCK_MONOTONIC_COARSE);
    int64_t& paid_until_ns = paid_until_ns_[Mix(0, reinterpret_cast<uint64_t>(name)) % kSlots];
    if (paid_until_ns > now_ns + kAtOnce * kPeriodNs) return false;
    paid_until_ns = std::max(paid_until_ns, now_ns) + kPeriodNs;
    return true;
  }

 private:
  static constexpr size_t kSlots = 64;
  std::array<int64_t, kSlots> paid_until_ns_{};
};

}  // namespace

// What one of the program's threads needs to take its own stack.
class ThreadStacks {
 public:
  explicit ThreadStacks(ThreadState& thread)
      : thread_(thread), sender_(thread.lane, python_, true) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      void* low = nullptr;
      size_t size = 0;
      pthread_attr_getstack(&attributes, &low, &size);
      pthread_attr_destroy(&attributes);
      stack_low_ = reinterpret_cast<uint64_t>(low);
      stack_high_ = stack_low_ + size;
    }
    if (python_ != nullptr && is_autograd_) caller_.emplace(thread.session, *python_);
    SampleWhenBlocked(id_);
  }

  bool Admits(const char* rare_call) { return rare_calls_.Admit(rare_call); }

  // Returns the stack's key, or 0 on an autograd thread.
  uint64_t SendOfCall(bool launches) {
    const uint64_t start_ticks = thread_.session.Ticks();
    ReadOwnFrames();
    uint32_t caller = 0;
    if (caller_) {
      caller = caller_->Find(last_launcher.load(std::memory_order_relaxed));
    } else if (launches && last_launcher.load(std::memory_order_relaxed) != id_) {
      last_launcher.store(id_, std::memory_order_relaxed);
    }
    // Below a line of Python they are a framework's, whose symbols take long to read.
    native_.clear();
    if (thread_.session.settings().stacks || (own_frames_.frames.empty() && !caller_)) Unwind();
    const std::array parts{
        PythonPart{own_frames_, direct_},
        caller_ ? PythonPart{caller_->stack, caller_->memory} : PythonPart{no_frames_, direct_}};
    const uint64_t key = sender_.Send(native_, parts);
    thread_.lane.Write(wire::AtStack{.caller = caller,
                                     .key = key,
                                     .ticks = start_ticks,
                                     .in_allocator = memory::IsInAllocator()});
    return is_autograd_ ? 0 : key | 1;
  }

  // In the stack that was sent last.
  uint64_t OutermostModule() const {
    for (const PythonFrame& frame : own_frames_.frames | std::views::reverse) {
      if (frame.module != 0) return frame.module;
    }
    return 0;
  }

  void SendOfOperator(int64_t sequence) {
    const uint64_t start_ticks = thread_.session.Ticks();
    ReadOwnFrames();
    const uint64_t key = sender_.Send({}, std::array{PythonPart{own_frames_, direct_}});
    thread_.lane.Write(wire::Sequence{.number = sequence, .stack = key, .ticks = start_ticks});
  }

 private:
  void ReadOwnFrames() {
    own_frames_.Clear();
    if (const uint64_t state = python_ != nullptr ? python_->OwnState() : 0)
      python_->Read(direct_, state, own_frames_);
  }

  // Not inlined, so that its own frame stays as it is while the walk begins there.
  [[gnu::noinline]] void Unwind() {
    const Registers now = CurrentRegisters();
    if (now.sp >= stack_low_ && now.sp < stack_high_) [[likely]] {
      const auto read = [&, span = stack_high_ - now.sp - sizeof(uint64_t)](uint64_t address) {
        return address - now.sp <= span ? *reinterpret_cast<const uint64_t*>(address) : 0;
      };
      unwinder_.Walk(now, own_frames_.boundary, read, native_);
    } else {  // A coroutine's stack, whose end we do not know.
      checked_.Refresh();
      const auto read = [&](uint64_t address) { return checked_.Read(address); };
      unwinder_.Walk(now, own_frames_.boundary, read, native_);
    }
  }

  ThreadState& thread_;
  const uint32_t id_ = os::ThreadId();
  const bool is_autograd_ = os::ThreadName().starts_with(wire::kAutogradThreadPrefix);
  const Python* python_ = python;
  StackSender sender_;
  Unwinder unwinder_;
  Memory direct_{Memory::kDirect};
  Memory checked_{Memory::kChecked};
  uint64_t stack_low_ = 0;
  uint64_t stack_high_ = 0;
  std::vector<uint64_t> native_;
  PythonStack own_frames_;
  const PythonStack no_frames_{};
  std::optional<BackwardCaller> caller_;
  RareCalls rare_calls_;
};

namespace {

bool TakesStacks(const wire::Settings& settings) {
  return settings.stacks || settings.torch || settings.samples_detail || settings.memory;
}

bool Allocates(wire::Role role, std::string_view call) {
  return role == wire::Role::kMap || role == wire::Role::kAllocate ||
         std::ranges::any_of(std::array{"lloc", "MemCreate", "ArrayCreate", "Array3DCreate"},
                             [&](const char* part) { return call.find(part) != call.npos; });
}

template <class Body>
void WithStacks(ThreadState& thread, Body body) {
  const int program_errno = errno;
  Guarded([&] {
    if (thread.stacks == nullptr) thread.stacks = std::make_shared<ThreadStacks>(thread);
    body(*thread.stacks);
  });
  errno = program_errno;
}

void StartDetailWindows(Session& session) {
  auto& windows = session.Make<DetailWindows>(
      [&session](bool open) {
        if (session.ended()) return;
        ReportOperators(open);
        session.Definitions()->Write(wire::Detail{.on = open, .ticks = session.Ticks()});
      },
      os::kSecondNs);
  // A block may be one step long, so its first operator must not be missed.
  if (session.began_late()) windows.OpenNow();
  detail_windows = &windows;
}

}  // namespace

void Start(Session& session) noexcept {
  const wire::Settings& settings = session.settings();
  static std::atomic<int64_t> started_in = -1;
  if (!TakesStacks(settings) || started_in.exchange(session.number()) == session.number()) return;
  const int program_errno = errno;
  Guarded([&] {
    Prepare(session);
    if (settings.cpu_interval_ns != 0) StartCpuSampler(session, python, follows_unloading);
    if (python != nullptr) WatchGarbageCollections();
    if (settings.torch || settings.samples_detail || settings.memory) ObserveTorch(session);
    if (settings.samples_detail) StartDetailWindows(session);
  });
  errno = program_errno;
}

void EndDetail() noexcept {
  if (DetailWindows* windows = detail_windows) Guarded([&] { windows->CloseUnlessHeld(); });
}

void Stop() noexcept {
  detail_windows = nullptr;
  StopObservingTorch();
}

void BeforeRareCall(ThreadState& thread, wire::Role role, const char* name,
                    bool in_window) noexcept {
  const wire::Settings& settings = thread.session.settings();
  const bool wanted = in_window || settings.stacks || settings.torch ||
                      (settings.memory && name != nullptr && Allocates(role, name));
  // Before Start, Python has not been looked for. Events cost the program nothing.
  if (!wanted && (detail_windows == nullptr || role == wire::Role::kEventRecord ||
                  role == wire::Role::kStreamWait)) {
    return;
  }
  WithStacks(thread, [&](ThreadStacks& stacks) {
    if (!wanted && !stacks.Admits(name)) return;
    const uint64_t key = stacks.SendOfCall(role == wire::Role::kLaunch);
    if (DetailWindows* windows = detail_windows; in_window && windows != nullptr)
      windows->OnDetailedCall(thread.trail,
                              key != 0 ? Mix(key, reinterpret_cast<uint64_t>(name)) : 0);
  });
}

void BeforeGraphNode(ThreadState& thread) noexcept {
  if (TakesStacks(thread.session.settings()))
    WithStacks(thread, [](ThreadStacks& stacks) { stacks.SendOfCall(false); });
}

void BeforeCollective(ThreadState& thread) noexcept {
  Start(thread.session);
  BeforeGraphNode(thread);
}

uint64_t BeforeTensor(ThreadState& thread) noexcept {
  uint64_t model = 0;
  WithStacks(thread, [&](ThreadStacks& stacks) {
    stacks.SendOfCall(false);
    model = stacks.OutermostModule();
  });
  return model;
}

const Python* Interpreter() noexcept { return python; }

void OnGraphCapture(bool begins) noexcept {
  memory::OnGraphCapture(begins);
  if (DetailWindows* windows = detail_windows) Guarded([&] { windows->Hold(begins); });
}

void BeforeNumberedOperator(ThreadState& thread, int64_t sequence, bool is_forward) noexcept {
  if (DetailWindows* windows = detail_windows) windows->OnNumberedOperator(sequence, is_forward);
  if (is_forward) {
    WithStacks(thread, [&](ThreadStacks& stacks) { stacks.SendOfOperator(sequence); });
  } else {
    thread.lane.Write(wire::Sequence{.number = sequence});
  }
}

}  // namespace wg::probe::stacks
