#include "record/job_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

namespace wg::record {
namespace {

// A signal to a whole group reaches its members one by one, and each takes a moment to act on it.
constexpr int64_t kSameKillNs = 250 * os::kMillisecondNs;
constexpr int64_t kLongestDeathNs = 30 * os::kSecondNs;

constexpr Problem kKilledTogether{
    kWarning, "job_killed",
    "The job was killed together with warpglass, so its exit status is not known. The recorder "
    "outlived both, and the trace is whole."};
constexpr Problem kLeftRunning{kWarning, "left_running",
                               "Recording was stopped while these processes were still running. "
                               "What they did later is missing."};
constexpr Problem kLeftUntraced{
    kInfo, "left_untraced",
    "These children outlived the command without using a GPU, and were not waited for any longer. "
    "If they use one later, raise --linger."};

}  // namespace

JobWatch::JobWatch(os::Job& job, int64_t linger_ns, Collector& collector, Diagnostics& diagnostics,
                   FrontEnd& front_end)
    : job_(job),
      linger_ns_(linger_ns),
      collector_(collector),
      diagnostics_(diagnostics),
      front_end_(front_end) {
  if (job_.launcher == 0) collector_.ReleaseTarget(std::nullopt);
}

std::vector<os::Message> JobWatch::Listen() {
  std::vector<os::Message> requests;
  while (const auto received = os::ReceiveMessage(job_.link)) {
    const auto [kind, value] = *received;
    const os::Message message =
        job_.launcher == 0 ? os::Message::kStop : static_cast<os::Message>(kind);
    if (message == os::Message::kTargetExited) {
      exit_code_ = value;
      collector_.ReleaseTarget(wire::Ending::kExit);
    } else if (message == os::Message::kTargetKilled) {
      signal_ = value;
      collector_.ReleaseTarget(wire::Ending::kNone);
    } else if (message == os::Message::kTerminating) {
      terminating_ = true;
    } else if (message == os::Message::kStop) {
      stop_asked_ = true;
    } else {
      requests.push_back(message);
    }
  }
  return requests;
}

JobWatch::Verdict JobWatch::Judge(int64_t now_ns) {
  const size_t running = collector_.processes().size();
  if (job_.launcher == 0) return stop_asked_ || running == 0 ? Verdict::kFinish : Verdict::kGoOn;
  if (stop_asked_) {
    diagnostics_.Count(kLeftRunning, store::kNull, running);
    return Verdict::kFinish;
  }
  if (!job_.link) return JudgeWithoutLauncher(now_ns);
  return target_ended() ? JudgeAfterTarget(now_ns) : Verdict::kGoOn;
}

// Whoever killed the launcher wants recording to end. If they killed the job too, it can end whole.
JobWatch::Verdict JobWatch::JudgeWithoutLauncher(int64_t now_ns) {
  if (launcher_lost_ns_ == 0) {
    launcher_lost_ns_ = now_ns;
    if (!target_ended()) collector_.ReleaseTarget(std::nullopt);
    // A SIGKILL that follows a SIGTERM was meant for the job, and the launcher could not pass it
    // on.
    if (!target_ended() && terminating_ && !target_.Doomed() && target_.Kill()) signal_ = SIGKILL;
  }
  const auto& processes = collector_.processes();
  if (processes.empty()) {
    if (!target_ended()) diagnostics_.Count(kKilledTogether);
    return Verdict::kFinish;
  }
  const bool dying =
      std::ranges::all_of(processes, [](const auto& process) { return process.watch.Doomed(); });
  return now_ns - launcher_lost_ns_ < (dying ? kLongestDeathNs : kSameKillNs) ? Verdict::kGoOn
                                                                              : Verdict::kCutShort;
}

JobWatch::Verdict JobWatch::JudgeAfterTarget(int64_t now_ns) {
  if (waiting_since_ns_ == 0) waiting_since_ns_ = last_traced_ns_ = now_ns;
  const size_t traced = collector_.processes().size();
  const size_t orphans = CountOrphans();
  if (traced > 0) last_traced_ns_ = now_ns;
  if (traced == 0 && (orphans == 0 || now_ns - last_traced_ns_ >= linger_ns_)) {
    diagnostics_.Count(kLeftUntraced, store::kNull, orphans);
    return Verdict::kFinish;
  }
  if (now_ns - waiting_since_ns_ > os::kSecondNs && !std::exchange(told_waiting_, true)) {
    front_end_.Tell(fmt::format(
        "the command has ended; waiting for {} that it left running. Ctrl-C ends the trace.",
        std::max(traced, orphans) == 1 ? "a process" : "processes"));
  }
  return Verdict::kGoOn;
}

// The launcher adopts them. By now its only other children are this process and the helper.
size_t JobWatch::CountOrphans() const {
  return std::ranges::count_if(os::ChildrenOf(job_.launcher), [&](pid_t child) {
    return child != os::ProcessId() && child != job_.helper;
  });
}

}  // namespace wg::record
