#include "record/join/joined_job.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/attach/remote_call.h"
#include "record/join/gpu_processes.h"
#include "record/launch/environment.h"

namespace wg::record {
namespace {

constexpr int64_t kSearchPeriodNs = os::kSecondNs;
// A probe first waits for an earlier visit to end.
constexpr int64_t kLongestConnectingNs = 10 * os::kSecondNs;
// Both may have to wait for the GPU.
constexpr int64_t kLongestArrivalNs = 15 * os::kSecondNs;
constexpr int64_t kLongestLeavingNs = 60 * os::kSecondNs;
constexpr int64_t kTellAfterNs = 3 * os::kSecondNs;

constexpr Problem kNeverAttached{
    kError, "never_attached",
    "These processes are not recorded: attaching CUPTI needs a moment in which their GPU is idle, "
    "and none came. Trace such a job from its start."};

constexpr std::string_view kCure =
    "Start the job under `warpglass trace --paused -- COMMAND` instead. That costs it nothing, and "
    "--pid then needs no ptrace.";

}  // namespace

JoinedJob::JoinedJob(const Options& options, std::string socket_name, FrontEnd& front_end)
    : options_(options),
      root_(static_cast<pid_t>(options.pid)),
      socket_name_(std::move(socket_name)),
      front_end_(front_end) {
  for (const pid_t pid : GpuProcessesOf(root_)) to_visit_.push_back(pid);
  if (to_visit_.empty()) {
    throw Error(
        "neither process {} nor any below it has started CUDA.\n  `nvidia-smi` lists those that "
        "have. For OpenCL, start the job under `warpglass trace --paused -- COMMAND`.",
        root_);
  }
  try {
    BringProbeInto(to_visit_.front());
  } catch (const os::AttachError& error) {
    if (error.reason == os::AttachError::Reason::kGone) throw;
    throw Error("{}\n  {}", error.what(), kCure);
  }
  visited_ns_[to_visit_.front()] = os::NowNs();
  unannounced_.push_back(to_visit_.front());
  to_visit_.pop_front();
  search_due_ns_ = os::NowNs() + kSearchPeriodNs;
}

void JoinedJob::BringProbeInto(pid_t pid) const {
  const bool knows_us = os::PidNamespaceOf(pid) == os::PidNamespaceOf(os::ProcessId());
  os::CallInProcess(pid, ProbePath(), "warpglass_visit",
                    fmt::format("{} {}", knows_us ? os::ProcessId() : 0, socket_name_));
}

// One at a time, so that those that have the probe already are not kept waiting.
void JoinedJob::Prepare(Collector& collector, Diagnostics& diagnostics) {
  for (const pid_t pid : std::exchange(unannounced_, {})) collector.Expect(pid);
  if (to_visit_.empty() || leaving_since_ns_ != 0) return;
  const pid_t pid = to_visit_.front();
  to_visit_.pop_front();
  if (!visited_ns_.try_emplace(pid, 0).second) return;
  try {
    BringProbeInto(pid);
    visited_ns_[pid] = os::NowNs();
    collector.Expect(pid);
  } catch (const os::AttachError& error) {
    if (error.reason == os::AttachError::Reason::kGone) return;
    diagnostics.Count({kError, "not_joined",
                       fmt::format("A process is not recorded: {} {}", error.what(), kCure)});
  }
}

// On another thread, since it reads every process of the host.
void JoinedJob::Search(int64_t now_ns) {
  if (search_.valid() && search_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    const std::vector<pid_t> found = search_.get();
    std::erase_if(visited_ns_, [](const auto& each) { return !os::StatusOfProcess(each.first); });
    for (const pid_t pid : found) {
      if (!visited_ns_.contains(pid)) to_visit_.push_back(pid);
    }
    search_due_ns_ = now_ns + kSearchPeriodNs;
  }
  if (!search_.valid() && now_ns >= search_due_ns_)
    search_ = std::async(std::launch::async, GpuProcessesOf, root_);
}

size_t JoinedJob::CountBefore(wire::Visit stage, const Collector& collector, int64_t now_ns) {
  return std::ranges::count_if(visited_ns_, [&](const auto& visited) {
    const auto& [pid, visited_ns] = visited;
    const auto process = std::ranges::find(collector.processes(), pid,
                                           [](const auto& each) { return each.watch.pid(); });
    if (process == collector.processes().end() || !process->ring) {
      return visited_ns != 0 && now_ns - visited_ns < kLongestConnectingNs &&
             !os::ProcessWatch(pid).Doomed();
    }
    const wire::RingHeader& header = process->ring->header();
    has_recorded_ |= header.visit >= wire::Visit::kRecording;
    return header.attachment <= wire::Attachment::kAttached && header.visit < stage &&
           header.ending == wire::Ending::kNone;
  });
}

bool JoinedJob::IsTimeToLeave(const Collector& collector, int64_t now_ns) {
  const size_t arriving = CountBefore(wire::Visit::kRecording, collector, now_ns);
  if (stop_signals_.HasCome() || (collector.processes().empty() && arriving == 0)) return true;
  if (recording_since_ns_ != 0)
    return options_.duration_ns != 0 &&
           now_ns - recording_since_ns_ >= options_.delay_ns + options_.duration_ns;
  if ((arriving == 0 && to_visit_.empty()) || now_ns - start_ns_ > kLongestArrivalNs) {
    recording_since_ns_ = now_ns;
    if (has_recorded_ && !options_.quiet) {
      const size_t count = visited_ns_.size();
      front_end_.Tell(fmt::format("recording {}{}. The job runs on afterwards.",
                                  count == 1 ? fmt::format("process {}", visited_ns_.begin()->first)
                                             : fmt::format("{} processes", count),
                                  options_.duration_ns != 0 ? "" : " until Ctrl-C"));
    }
    return !has_recorded_;
  }
  if (now_ns - start_ns_ > kTellAfterNs && !std::exchange(told_of_waiting_, true))
    front_end_.Tell("waiting for the job's GPU work to end, which attaching CUPTI needs.");
  return false;
}

bool JoinedJob::IsOver(Collector& collector, Diagnostics& diagnostics, int64_t now_ns) {
  if (leaving_since_ns_ == 0) {
    Search(now_ns);
    if (!IsTimeToLeave(collector, now_ns)) return false;
    leaving_since_ns_ = now_ns;
    collector.AskToLeave();
  }
  // One that is still waiting to attach will leave by itself, whenever that is.
  const size_t arriving = CountBefore(wire::Visit::kRecording, collector, now_ns);
  const size_t staying = CountBefore(wire::Visit::kLeft, collector, now_ns);
  const int64_t patience_ns = staying > arriving ? kLongestLeavingNs : kTellAfterNs;
  if (staying > 0 && now_ns - leaving_since_ns_ < patience_ns) return false;
  diagnostics.Count(kNeverAttached, store::kNull, arriving);
  return true;
}

}  // namespace wg::record
