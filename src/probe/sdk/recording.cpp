#include "probe/sdk/recording.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/error.h"
#include "probe/guard.h"
#include "probe/sdk/late_session.h"
#include "probe/sdk/runtimes.h"
#include "probe/session.h"

namespace wg::probe::sdk {
namespace {

// For the work that the program has launched before.
constexpr int64_t kLongestQueueNs = 120 * os::kSecondNs;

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

// The child of a fork must not stop its parent's.
std::atomic<Recording*> recording;
std::atomic<pid_t> recording_of;

Outcome AlreadyRecorded() {
  return {WARPGLASS_ALREADY_RECORDED,
          "This process is being recorded already, and that recording is left alone."};
}

Outcome Begin(const RecorderOptions& options, bool nvtx_in_use) {
  if (IsTooLateForOpenCl() && !IsCudaInUse()) {
    return {WARPGLASS_TOO_LATE,
            "OpenCL is in use already, and looks for a profiler only once. Start recording before "
            "the first call to OpenCL, or in Python import warpglass before it, or run the program "
            "with `warpglass trace`."};
  }
  std::unique_ptr<Recording> fresh;
  const auto start_recorder = [&] {
    fresh = std::make_unique<Recording>(options);
    return Session::Begin(std::getenv(wire::kSocketVariable));
  };
  if (BeginLateSession(start_recorder, kLongestQueueNs, nvtx_in_use) == nullptr) {
    fresh->link.Finish();
    throw Error("The probe cannot connect to {}. Is it of another version?", options.executable);
  }
  recording = fresh.release();
  recording_of = getpid();
  return {};
}

}  // namespace

Outcome StartRecording(const RecorderOptions& options, bool nvtx_in_use) {
  if (!ClaimProcess()) return AlreadyRecorded();
  try {
    Outcome outcome = Begin(options, nvtx_in_use);
    if (outcome.status != WARPGLASS_OK) ReleaseProcess();
    return outcome;
  } catch (const std::exception&) {
    ReleaseProcess();
    throw;
  }
}

Outcome StopRecording() {
  Session* session = Session::Get();
  std::unique_ptr<Recording> ending(recording_of == getpid() ? recording.exchange(nullptr)
                                                             : nullptr);
  if (ending == nullptr) {
    if (session != nullptr && !session->began_late()) return AlreadyRecorded();
    throw Error("No recording has been started, or it has been stopped already.");
  }
  const std::shared_ptr<Session> held = session->shared_from_this();
  Guarded([&] { held->End(); });
  const bool whole = ending->link.Finish();
  if (whole) held->ReleaseRing();
  ending.reset();
  ReleaseProcess();
  if (!whole) {
    throw Error(
        "The recorder has gone or does not answer, so the trace may be cut short. What it has "
        "written can be read.");
  }
  return {};
}

}  // namespace wg::probe::sdk
