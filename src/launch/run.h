// One `warpglass trace --config FILE`, with a thread that reads its output whether or not anybody
// asks for it. Any thread may call it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "launch/output_tail.h"
#include "launch/run_link.h"
#include "os/file.h"
#include "os/launch/process_tree.h"
#include "record/config.h"

namespace wg::launch {

class Run {
 public:
  struct State {
    std::optional<Recording> recording;  // Once the command runs.
    bool stopped = false;                // Stop was called before it ended.
    std::optional<int> status;           // Once it has ended.
    uint64_t output_bytes = 0;
  };

  // `executable` is warpglass. `grace` is the time from SIGTERM to SIGKILL. Throws an Error.
  static std::shared_ptr<Run> Start(const std::string& executable, record::RecordConfig config,
                                    std::chrono::milliseconds grace);

  const record::RecordConfig& config() const { return config_; }
  State state() const;
  OutputTail output() const;

  // Sends SIGTERM to every process of the job, and SIGKILL after the grace or at a second call.
  // Warpglass's own processes get neither, so they finish the trace as after any other end.
  void Stop();
  // For `warpglass trace` itself, as --toggle-signal and --dump-signal take it.
  void Signal(int signal);

  // Until it records or has ended, or else for `most`.
  void AwaitStart(std::chrono::milliseconds most) const;
  void AwaitEnd() const;

 private:
  using Clock = std::chrono::steady_clock;

  Run(record::RecordConfig config, std::chrono::milliseconds grace)
      : config_(std::move(config)), grace_(grace) {}
  void Supervise(const std::vector<std::string>& command);
  void Watch(os::BackgroundJob& job);
  void CarryOnStopping(os::BackgroundJob& job, bool kills);

  const record::RecordConfig config_;
  const std::chrono::milliseconds grace_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  State state_;
  OutputTail output_;
  Clock::time_point kill_time_;
  std::vector<int> signals_;

  // Only the run's thread uses these.
  std::optional<os::TemporaryFolder> settings_folder_;
  os::ProcessTree doomed_;
  bool terminated_ = false;
};

}  // namespace wg::launch
