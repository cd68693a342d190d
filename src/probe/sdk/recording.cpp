#include "probe/sdk/recording.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/error.h"
#include "probe/sdk/runtimes.h"
#include "probe/session.h"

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

// Not a lock, which a fork could leave held. A child has another id, so it can neither stop its
// parent's recording nor be refused one of its own.
std::atomic<pid_t> started_in;
std::atomic<Recording*> recording;

Outcome AlreadyRecorded() {
  return {WARPGLASS_ALREADY_RECORDED,
          "This process is being recorded already, and that recording is left alone."};
}

Outcome Begin(const RecorderOptions& options, bool nvtx_in_use) {
  if (const char* runtime = nvtx_in_use ? "NVTX" : RuntimeInUse()) {
    return {
        WARPGLASS_TOO_LATE,
        fmt::format("{0} is in use already, and looks for a profiler only once. Start recording "
                    "before the first call to {0}, or run the program with `warpglass trace`.",
                    runtime)};
  }
  auto fresh = std::make_unique<Recording>(options);
  if (Session::Retry() == nullptr) {
    fresh->link.Finish();
    throw Error("The probe cannot connect to {}. Is it of another version?", options.executable);
  }
  recording = fresh.release();
  return {};
}

}  // namespace

Outcome StartRecording(const RecorderOptions& options, bool nvtx_in_use) {
  const pid_t self = getpid();
  if (started_in != self && Session::Get() != nullptr) return AlreadyRecorded();
  if (started_in.exchange(self) == self) {
    if (recording != nullptr) return AlreadyRecorded();
    return {WARPGLASS_TOO_LATE,
            "A process can be recorded only once. To record several parts of it, turn capture off "
            "and on instead."};
  }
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
  if (started_in != getpid()) {
    if (session != nullptr) return AlreadyRecorded();
    throw Error("No recording has been started.");
  }
  const std::unique_ptr<Recording> ending(recording.exchange(nullptr));
  if (ending == nullptr) throw Error("The recording has been stopped already.");
  session->CollectNow();
  session->capture().Stop();
  const bool whole = ending->link.Finish();
  session->OutliveRecorder();
  if (!whole) {
    throw Error(
        "The recorder has gone or does not answer, so the trace may be cut short. What it has "
        "written can be read.");
  }
  return {};
}

}  // namespace wg::probe::sdk
