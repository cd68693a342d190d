#include "probe/stacks/torch_link.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "os/library.h"
#include "probe/annotations.h"
#include "probe/memory/allocator_hooks.h"
#include "probe/stacks/modules.h"
#include "probe/stacks/python.h"
#include "probe/stacks/stacks.h"
#include "probe/torch/observer.h"
#include "wire/stack_records.h"

namespace wg::probe::stacks {
namespace {

bool installed = false;
torch::Observation observed;
// A child that is forked to load data is left out of a plain trace, unless it uses a GPU itself.
std::atomic<bool> listening = false;
bool follows_forks = false;
// These are under LockInheritedTables, so that no fork copies PyTorch's lock while we hold it.
void (*report_operators)(bool) = nullptr;
void (*follow_operators)(bool) = nullptr;
bool operators_wanted = false;

ThreadState* Listener() {
  return listening.load(std::memory_order_relaxed) ? ThreadState::Get() : nullptr;
}

template <class Record>
Record Stamped(ThreadState& thread) {
  return {.window = static_cast<uint16_t>(thread.session.capture().window()),
          .ticks = thread.session.Ticks()};
}

bool BeginOperator(const torch::Operator& begun) {
  ThreadState* thread = Listener();
  if (thread == nullptr) return false;
  // A text takes the place of another with the same slot, which is sent again when it is needed.
  const auto slot = static_cast<uint16_t>((begun.key >> 32) % thread->operator_keys.size());
  if (uint64_t& key = thread->operator_keys[slot]; begun.key == 0 || key != begun.key) {
    std::array<char, 4096> text;  // NOLINT: it is filled next.
    const size_t size = begun.describe(begun.call, text.data(), text.size());
    key =
        thread->lane.Write(wire::OperatorText{.number = slot}, {text.data(), size}) ? begun.key : 0;
  }
  if (begun.sequence >= 0) BeforeNumberedOperator(*thread, begun.sequence, begun.is_forward);
  auto record = Stamped<wire::KnownOperator>(*thread);
  record.number = slot;
  thread->lane.Write(record);
  if (DetailWindows* windows = detail_windows) Guarded([&] { windows->OnOperator(); });
  return true;
}

constexpr torch::Recorder kRecorder{
    .begin_operator = BeginOperator,
    .end_operator =
        [] {
          if (ThreadState* thread = Listener())
            thread->lane.Write(Stamped<wire::OperatorEnd>(*thread));
        },
    .start_range =
        [](const char* name) { return listening ? StartRange(nullptr, TextOf(name)) : 0; },
    .end_range =
        [](uint64_t id) {
          if (listening) EndRange(nullptr, id);
        },
    .on_gradient = memory::OnGradient};

// Empty if it worked.
std::string Install(bool insist, void* libtorch) {
  const auto probe = ModuleAt(reinterpret_cast<uint64_t>(&installed));
  const std::string path =
      std::filesystem::path(probe ? probe->Path() : "").replace_filename(torch::kLibrary);
  std::string error;
  const auto observer = os::Library::Load(path, &error);
  torch::Observe* observe = nullptr;
  if (!observer || !observer->Bind(torch::kEntryPoint, observe))
    return error.empty() ? path : error;
  installed = true;
  observed = observe(libtorch, &kRecorder, insist);
  if (observed.missing != nullptr) return fmt::format("this PyTorch lacks {}", observed.missing);
  if (observed.report_operators == nullptr) return "";
  AlsoHoldAcrossFork(observed.callback_lock);
  // This runs before PyTorch destroys its callbacks. Later exit handlers may still use the GPU.
  std::atexit([] {
    const auto lock = LockInheritedTables();
    report_operators = follow_operators = nullptr;
  });
  const auto lock = LockInheritedTables();
  report_operators = observed.report_operators;
  follow_operators = observed.follow_operators;
  if (operators_wanted) report_operators(true);
  return "";
}

void FollowOperators(bool on) {
  const auto lock = LockInheritedTables();
  if (follow_operators != nullptr) follow_operators(on);
}

void TellWhatIsLacking(Session& session) {
  const bool has_operators = observed.report_operators != nullptr;
  if (!observed.known_version) {
    session.Notify(
        wire::Severity::kWarning, "unknown_torch",
        fmt::format("This PyTorch is not one of 2.{} to 2.{}, so {}. The rest of the "
                    "trace is complete.",
                    torch::kOldestMinor, torch::kNewestMinor,
                    has_operators ? "its operators have no data types and no backward links"
                                  : "its operators are not recorded; --torch tries anyway"));
  }
  if (has_operators && !observed.has_inputs) {
    session.Notify(wire::Severity::kInfo, "no_operator_shapes",
                   "Operators have no shapes or FLOPs, since PyTorch 2.3 to 2.8 can fail when "
                   "asked for them, as with deterministic algorithms. --torch asks anyway.");
  }
}

// dlopen would search the disk for a library that is not loaded.
bool IsTorchLoaded() {
  const auto lock = LockInheritedTables();  // A fork must not copy the loader's lock from us.
  return std::ranges::any_of(os::LoadedLibraries(), [](const std::string& path) {
    return path.ends_with("/libtorch_cpu.so");
  });
}

// False if PyTorch is not loaded.
bool TryToObserve(Session& session) {
  if (!IsTorchLoaded()) return false;
  void* libtorch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (libtorch == nullptr) {
    dlerror();
    return false;
  }
  const std::string error =
      observed.report_operators != nullptr ? "" : Install(session.settings().torch, libtorch);
  FollowOperators(session.settings().memory);
  memory::WatchAllocator(session, observed);
  if (error.empty()) {
    TellWhatIsLacking(session);
  } else {
    session.Notify(wire::Severity::kWarning, "no_torch_operators",
                   fmt::format("PyTorch's operators are not recorded: {}. The rest of the trace is "
                               "complete; torch.autograd.profiler.emit_nvtx() adds them as ranges.",
                               error));
  }
  return true;
}

// For a program that uses a GPU before it imports torch.
class LateTorch final : public Backend {
 public:
  explicit LateTorch(Session& session) : session_(session) {}

  void Collect(bool exiting) override {
    if (done_) return;
    done_ = exiting || TryToObserve(session_);
    if (!exiting || !session_.settings().torch) return;
    session_.Notify(wire::Severity::kInfo, "no_torch",
                    "--torch found no PyTorch in a process that used a GPU.");
  }

 private:
  Session& session_;
  bool done_ = false;
};

}  // namespace

void ObserveTorch(Session& session) {
  listening = true;
  if (session.settings().torch) ReportOperators(true);
  follows_forks = session.settings().torch;
  [[maybe_unused]] static const int kHooked = pthread_atfork(nullptr, nullptr, [] {
    if (!follows_forks) listening = false;
  });
  if (installed && !session.began_late()) return;  // The child of a fork has its parent's observer.
  if (!TryToObserve(session) && (session.settings().torch || FindPythonSymbol("Py_GetVersion")))
    session.AddBackend(session.Make<LateTorch>(session));
}

void StopObservingTorch() {
  listening = false;
  ReportOperators(false);
  FollowOperators(false);
  memory::StopWatchingAllocator();
}

void ReportOperators(bool on) {
  const auto lock = LockInheritedTables();
  operators_wanted = on;
  if (report_operators != nullptr) report_operators(on);
}

}  // namespace wg::probe::stacks
