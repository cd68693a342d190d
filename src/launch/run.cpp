#include "launch/run.h"

#include <csignal>
#include <utility>

#include "launch/settings.h"
#include "os/thread.h"

namespace wg::launch {
namespace {

constexpr int kTickMs = 20;
// Each look at a job that is being stopped reads all of /proc.
constexpr std::chrono::milliseconds kBetweenLooks{100};

}  // namespace

std::shared_ptr<Run> Run::Start(const std::string& executable, record::RecordConfig config,
                                std::chrono::milliseconds grace) {
  std::shared_ptr<Run> run(new Run(std::move(config), grace));
  // A file, since every user of the machine can read a process's arguments.
  const std::string path = run->settings_folder_.emplace().path() + "/run.toml";
  SaveSettings(run->config_, path, false);
  const std::vector<std::string> command{executable, "trace", "--launched", "--config", path};
  if (!os::StartBackgroundThread("wg-launch", [run, command] { run->Supervise(command); })) {
    throw Error("cannot start a thread to watch the run.");
  }
  return run;
}

void Run::Supervise(const std::vector<std::string>& command) {
  std::optional<os::BackgroundJob> job;
  int status = 1;
  try {
    Watch(job.emplace(command));
    status = job->Status().value_or(status);
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    output_.Append(error.what());
  }
  settings_folder_.reset();
  {
    const std::lock_guard lock(mutex_);
    state_.status = status;
  }
  changed_.notify_all();
  // A process that the command left behind must be able to write, as in a terminal.
  while (job && job->has_writers()) {
    const std::string bytes = job->Read(-1).output;
    const std::lock_guard lock(mutex_);
    output_.Append(bytes);
  }
}

void Run::Watch(os::BackgroundJob& job) {
  std::string message;
  Clock::time_point next_look;
  for (bool ended = false; !ended;) {
    // Asked first, so that its last words are read.
    ended = job.Status() && doomed_.empty();
    const os::BackgroundJob::News news = job.Read(ended ? 0 : kTickMs);
    const std::optional<Recording> recording =
        news.message.empty() ? std::nullopt : RunLink::Parse(message += news.message);
    if (recording) settings_folder_.reset();

    std::unique_lock lock(mutex_);
    output_.Append(news.output);
    if (recording) {
      state_.recording = recording;
      changed_.notify_all();
    }
    // Any sooner, such a signal would end it.
    if (state_.recording) {
      for (const int signal : std::exchange(signals_, {})) job.Signal(signal);
    }
    if (ended || !state_.stopped || Clock::now() < next_look) continue;
    const bool kills = Clock::now() >= kill_time_;
    lock.unlock();
    CarryOnStopping(job, kills);
    next_look = Clock::now() + kBetweenLooks;
  }
}

// `warpglass trace` adopts the job's orphans, so all of the job is below it.
void Run::CarryOnStopping(os::BackgroundJob& job, bool kills) {
  const std::optional<Recording> recording = state().recording;
  const bool is_due = kills || !std::exchange(terminated_, true);
  const int signal = kills ? SIGKILL : SIGTERM;
  // Until we know which process is the recorder, it must not be taken for a part of the job.
  if (recording || kills)
    doomed_.Update(job.Status() ? 0 : job.pid(), recording ? recording->recorder : 0);
  if (!is_due) return;
  doomed_.Signal(signal);
  // It may be stuck before its command, or have become the command.
  if (!recording) job.Signal(signal);
}

Run::State Run::state() const {
  const std::lock_guard lock(mutex_);
  State state = state_;
  state.output_bytes = output_.total_bytes();
  return state;
}

OutputTail Run::output() const {
  const std::lock_guard lock(mutex_);
  return output_;
}

void Run::Stop() {
  const std::lock_guard lock(mutex_);
  if (state_.status) return;
  kill_time_ = std::exchange(state_.stopped, true) ? Clock::now() : Clock::now() + grace_;
}

void Run::Signal(int signal) {
  const std::lock_guard lock(mutex_);
  if (!state_.status) signals_.push_back(signal);
}

void Run::AwaitStart(std::chrono::milliseconds most) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, most, [&] { return state_.recording || state_.status; });
}

void Run::AwaitEnd() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return state_.status.has_value(); });
}

}  // namespace wg::launch
