#include "probe/stacks/stacks.h"

#include <fmt/core.h>
#include <pthread.h>

#include <cerrno>

#include "os/thread.h"
#include "probe/stacks/backward_caller.h"
#include "probe/stacks/cpu_sampler.h"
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
  if (prepared.exchange(true)) return;
  follows_unloading = FollowUnloading();
  std::string unknown;
  if (const auto found = Python::Find(unknown)) python = new Python(*found);
  if (!unknown.empty()) {
    session.Notify(wire::Severity::kWarning, "unknown_python",
                   fmt::format("The frames of Python {} cannot be read, so stacks have only native "
                               "frames. Use CPython 3.{} to 3.{}, in a build with the GIL.",
                               unknown, kPythonLayouts.front().minor, kPythonLayouts.back().minor));
  }
  if (python != nullptr && !Memory::CanCheck()) {
    session.Notify(wire::Severity::kWarning, "no_other_stacks",
                   "The system forbids process_vm_readv, so CPU samples have no Python frames, and "
                   "launches of PyTorch's autograd thread lack the line of backward(). Allow that "
                   "call in the container's seccomp profile.");
  }
  if (!kCanUnwind) {
    session.Notify(wire::Severity::kWarning, "no_native_stacks",
                   "Native frames are recorded only on x86-64. Python's are complete.");
  }
}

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
    if (python_ != nullptr && os::ThreadName().starts_with(wire::kAutogradThreadPrefix) &&
        Memory::CanCheck()) {
      caller_.emplace(thread.session, *python_);
    }
    SampleWhenBlocked(id_);
  }

  // Not inlined, so that its own frame stays as it is while the walk begins there.
  [[gnu::noinline]] void Send(bool launches) {
    const uint64_t start_ticks = thread_.session.Ticks();
    own_frames_.Clear();
    if (const uint64_t state = python_ != nullptr ? python_->OwnState() : 0)
      python_->Read(direct_, state, own_frames_);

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

    uint32_t caller = 0;
    if (caller_) {
      caller = caller_->Find(last_launcher.load(std::memory_order_relaxed));
    } else if (launches && last_launcher.load(std::memory_order_relaxed) != id_) {
      last_launcher.store(id_, std::memory_order_relaxed);
    }
    const std::array parts{
        PythonPart{own_frames_, direct_},
        caller_ ? PythonPart{caller_->stack, caller_->memory} : PythonPart{no_frames_, direct_}};
    thread_.lane.Write(
        wire::AtStack{.caller = caller, .key = sender_.Send(native_, parts), .ticks = start_ticks});
  }

 private:
  ThreadState& thread_;
  const uint32_t id_ = os::ThreadId();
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
};

void Start(Session& session) noexcept {
  const wire::Settings& settings = session.settings();
  static std::atomic<Session*> started = nullptr;
  if ((!settings.stacks && !settings.torch) || started.exchange(&session) == &session) return;
  const int program_errno = errno;
  Guarded([&] {
    if (settings.stacks) Prepare(session);
    if (settings.cpu_interval_ns != 0) StartCpuSampler(session, python, follows_unloading);
    if (settings.torch) ObserveTorch(session);
  });
  errno = program_errno;
}

void SendCallStack(ThreadState& thread, bool launches) noexcept {
  const int program_errno = errno;
  Guarded([&] {
    if (thread.stacks == nullptr) thread.stacks = std::make_shared<ThreadStacks>(thread);
    thread.stacks->Send(launches);
  });
  errno = program_errno;
}

}  // namespace wg::probe::stacks
