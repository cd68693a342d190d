#include "probe/stacks/torch_link.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "os/library.h"
#include "probe/annotations.h"
#include "probe/intern.h"
#include "probe/stacks/modules.h"
#include "probe/thread_state.h"
#include "probe/torch/observer.h"

namespace wg::probe::stacks {
namespace {

Domain domain = nullptr;

constexpr torch::Recorder kRecorder{
    .capturing =
        [] {
          ThreadState* thread = ThreadState::Get();
          return thread != nullptr && thread->session.capture().on();
        },
    .push_operator = [](const char* text, size_t size) { PushOperator(domain, {text, size}); },
    .pop_operator = [] { PopRange(domain); },
    .start_range = [](const char* name) { return StartRange(nullptr, TextOf(name)); },
    .end_range = [](uint64_t id) { EndRange(nullptr, id); }};

// Empty if it worked.
std::string Install(void* libtorch) {
  const auto probe = ModuleAt(reinterpret_cast<uint64_t>(&domain));
  const std::string path =
      std::filesystem::path(probe ? probe->Path() : "").replace_filename(torch::kLibrary);
  std::string error;
  const auto observer = os::Library::Load(path, &error);
  torch::Observe* observe = nullptr;
  if (!observer || !observer->Bind(torch::kEntryPoint, observe))
    return error.empty() ? path : error;
  domain = Intern("PyTorch");
  const char* missing = observe(libtorch, &kRecorder);
  return missing != nullptr ? fmt::format("this PyTorch lacks {}", missing) : "";
}

// False if PyTorch is not loaded.
bool TryToObserve(Session& session) {
  void* libtorch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (libtorch == nullptr) {
    dlerror();
    return false;
  }
  if (const std::string error = Install(libtorch); !error.empty()) {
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
    if (!exiting) return;
    session_.Notify(wire::Severity::kInfo, "no_torch",
                    "--torch found no PyTorch in a process that used a GPU.");
  }

 private:
  Session& session_;
  bool done_ = false;
};

}  // namespace

void ObserveTorch(Session& session) {
  if (domain != nullptr) return;  // The child of a fork has its parent's observer.
  if (!TryToObserve(session)) session.AddBackend(*new LateTorch(session));
}

}  // namespace wg::probe::stacks
