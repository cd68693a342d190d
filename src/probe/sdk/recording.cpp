#include "probe/sdk/recording.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/error.h"
#include "probe/cuda/injection.h"
#include "probe/guard.h"
#include "probe/sdk/runtimes.h"
#include "probe/session.h"
#include "probe/stacks/stacks.h"
#include "probe/standby.h"

namespace wg::probe::sdk {
namespace {

// The variables that lead CUDA, OpenCL, NVTX and child processes to the recorder, while this lives.
class Environment {
 public:
  explicit Environment(const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      const size_t equals = entry.find('=');
      if (equals == std::string::npos) continue;
      const std::string name = entry.substr(0, equals);
      const char* before = std::getenv(name.c_str());
      saved_.emplace_back(name, before ? std::optional<std::string>(before) : std::nullopt);
      setenv(name.c_str(), entry.c_str() + equals + 1, 1);
    }
  }
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  ~Environment() {
    for (const auto& [name, value] : saved_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

 private:
  std::vector<std::pair<std::string, std::optional<std::string>>> saved_;
};

struct Recording {
  explicit Recording(const RecorderOptions& options)
      : link(options), environment(link.ReadEnvironment()) {}

  RecorderLink link;
  Environment environment;
};

// The process that is recording itself, or is about to. It is not a lock, which a fork could leave
// held. A child has another id, so it can neither stop its parent's recording nor be refused one of
// its own.
std::atomic<pid_t> started_in;
std::atomic<Recording*> recording;

Outcome AlreadyRecorded() {
  return {WARPGLASS_ALREADY_RECORDED,
          "This process is being recorded already, and that recording is left alone."};
}

void NotifyTooLate(Session& session, std::string_view runtime) {
  session.Notify(wire::Severity::kWarning, "started_too_late",
                 fmt::format("The program used {0} before it began to record itself, and {0} looks "
                             "for a profiler only once. So its {0} calls are missing. Start "
                             "earlier, or run it with `warpglass trace`.",
                             runtime));
}

Outcome Begin(const RecorderOptions& options, bool nvtx_in_use) {
  const bool uses_cuda = IsCudaInUse();
  const bool misses_opencl = !is_in_opencl && IsOpenClInUse();
  if (misses_opencl && !uses_cuda) {
    return {WARPGLASS_TOO_LATE,
            "OpenCL is in use already, and looks for a profiler only once. Start recording before "
            "the first call to OpenCL, or in Python import warpglass before it, or run the program "
            "with `warpglass trace`."};
  }
#ifdef WARPGLASS_CUDA
  std::optional<cuda::Attachment> attachment;
  if (uses_cuda) attachment.emplace();
#endif
  auto fresh = std::make_unique<Recording>(options);
  Session* session = Session::Begin();
  if (session == nullptr) {
    fresh->link.Finish();
    throw Error("The probe cannot connect to {}. Is it of another version?", options.executable);
  }
  Guarded([&] {
    if (misses_opencl) NotifyTooLate(*session, "OpenCL");
    if (nvtx_in_use && !is_in_nvtx) NotifyTooLate(*session, "NVTX");
#ifdef WARPGLASS_CUDA
    if (attachment) attachment->HandTo(*session);
#endif
    if (is_in_opencl) stacks::Start(*session);
  });
  Guarded([&] { session->capture().OnSetUp(); });
  recording = fresh.release();
  return {};
}

}  // namespace

Outcome StartRecording(const RecorderOptions& options, bool nvtx_in_use) {
  const pid_t self = getpid();
  if (Session::Get() != nullptr || started_in.exchange(self) == self) return AlreadyRecorded();
  recording = nullptr;  // A parent's.
  try {
    Outcome outcome = Begin(options, nvtx_in_use);
    if (outcome.status != WARPGLASS_OK) started_in = 0;
    return outcome;
  } catch (const std::exception&) {
    started_in = 0;
    throw;
  }
}

Outcome StopRecording() {
  Session* session = Session::Get();
  std::unique_ptr<Recording> ending(started_in == getpid() ? recording.exchange(nullptr) : nullptr);
  if (ending == nullptr) {
    if (session != nullptr && !session->began_late()) return AlreadyRecorded();
    throw Error("No recording has been started, or it has been stopped already.");
  }
  const std::shared_ptr<Session> held = session->shared_from_this();
  Guarded([&] { held->End(); });
  const bool whole = ending->link.Finish();
  if (whole) held->ReleaseRing();
  ending.reset();
  started_in = 0;
  if (!whole) {
    throw Error(
        "The recorder has gone or does not answer, so the trace may be cut short. What it has "
        "written can be read.");
  }
  return {};
}

}  // namespace wg::probe::sdk
