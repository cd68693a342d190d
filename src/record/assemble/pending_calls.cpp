#include "record/assemble/pending_calls.h"

#include <algorithm>
#include <map>
#include <vector>

namespace wg::record {
namespace {

// A probe collects every 100 ms, so these leave a wide margin.
constexpr int64_t kMoreResultsWaitNs = os::kSecondNs;
constexpr int64_t kFirstResultWaitNs = 10 * os::kSecondNs;
// Some calls cause nothing, such as a copy of no bytes, and no sync need ever show that.
constexpr int64_t kNothingAheadWaitNs = 60 * os::kSecondNs;
constexpr size_t kMaxPending = 1 << 20;

constexpr Problem kTimesLost{
    kWarning, "untimed",
    "These kernels ran, but their GPU times never arrived, so they are listed as untimed. The "
    "process was killed or the GPU faulted before they were collected, or another profiler in the "
    "process took them."};
constexpr Problem kUnfinished{
    kWarning, "unfinished",
    "These kernels were launched and not seen to finish, so they are listed as untimed. They "
    "hung, failed, or were still to run when the process ended."};
constexpr Problem kGraphUntimed{
    kWarning, "graph_untimed",
    "No GPU work was seen for these graph launches: it had not finished when the process ended, or "
    "the graph holds none."};
constexpr Problem kTooManyPending{
    kWarning, "too_many_pending",
    "Over a million calls were waiting for their GPU work, so the oldest were given up. Their "
    "kernels are listed as untimed, and again without a call if their times came later."};

}  // namespace

const Problem kInvalidTimes{
    kWarning, "invalid_times",
    "The device gave impossible times for this work, as it does when its memory is full. The work "
    "is listed, and left out of all time statistics."};

void PendingCalls::Cancel(int64_t correlation) {
  const PendingCall* call = Find(correlation);
  // A row that is in the file cannot be taken back, so that launch stays, as untimed.
  if (call != nullptr && call->key == 0) Remove(correlation);
}

bool PendingCalls::Finished(const PendingCall& call) const {
  return progress_.Finished(call.device, call.stream, call.end_ns);
}

std::vector<std::string> PendingCalls::UnfinishedKernels(int64_t time_ns) const {
  constexpr size_t kMostNames = 3;
  std::map<int64_t, const Name*> in_order;
  for (const auto& [correlation, call] : calls_) {
    if (call.launches_kernel && call.start_ns < time_ns && !Finished(call)) {
      in_order[call.start_ns] = call.kernel;
    }
  }
  std::vector<std::string> names;
  for (const auto& [start_ns, kernel] : in_order) {
    const std::string name(KernelName(kernel));
    if (names.size() < kMostNames && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

void PendingCalls::Checkpoint() {
  if (calls_.size() > kMaxPending) EvictOldest();
  const int64_t now_ns = scope_.run.clock.now_ns();
  int64_t oldest_launch_ns = store::kMaxTimeNs;
  for (auto entry = calls_.begin(); entry != calls_.end();) {
    PendingCall& call = entry->second;
    if (call.launches() && call.finished_seen_ns == 0)
      oldest_launch_ns = std::min(oldest_launch_ns, call.start_ns);
    if (call.end_ns < now_ns - kWriteOpenAfterNs) {
      if (Expired(call)) {
        GiveUp(call);
        entry = calls_.erase(entry);
        continue;
      }
      if (call.launches_kernel && call.key == 0)
        scope_.run.sink.AddOpen(UntimedRow(call), call.key);
    }
    ++entry;
  }
  oldest_launch_ns_ = oldest_launch_ns;
}

bool PendingCalls::Expired(PendingCall& call) const {
  const int64_t now_ns = scope_.run.clock.now_ns();
  const bool has_results = call.last_result_ns != 0;
  // A copy's results come together. A graph's come over as long as it runs.
  if (call.finished_seen_ns == 0 && ((has_results && !call.launches_graph) || Finished(call))) {
    call.finished_seen_ns = now_ns;
  }
  if (!call.launches() && call.finished_seen_ns == 0) {
    // While an earlier launch is unfinished it may be waiting its turn, however long that takes.
    if (oldest_launch_ns_ < call.end_ns || call.unblocked_ns == 0) call.unblocked_ns = now_ns;
    return now_ns - call.unblocked_ns > kNothingAheadWaitNs;
  }
  const bool heard = has_results || call.without_times != nullptr;
  return call.finished_seen_ns != 0 &&
         now_ns - std::max(call.finished_seen_ns, call.last_result_ns) >
             (heard ? kMoreResultsWaitNs : kFirstResultWaitNs);
}

void PendingCalls::EvictOldest() {
  std::vector<int64_t> starts;
  starts.reserve(calls_.size());
  for (const auto& [correlation, call] : calls_) starts.push_back(call.start_ns);
  const auto middle = starts.begin() + std::ssize(starts) / 2;
  std::ranges::nth_element(starts, middle);
  const size_t evicted = std::erase_if(calls_, [&](const auto& entry) {
    if (entry.second.start_ns > *middle) return false;
    GiveUp(entry.second);
    return true;
  });
  scope_.Count(kTooManyPending, evicted);
}

void PendingCalls::Finish() {
  std::vector<const PendingCall*> in_order;
  in_order.reserve(calls_.size());
  for (const auto& [correlation, call] : calls_) in_order.push_back(&call);
  std::ranges::sort(in_order, {}, &PendingCall::start_ns);
  for (const PendingCall* call : in_order) GiveUp(*call);
  calls_.clear();
}

store::KernelRow PendingCalls::UntimedRow(const PendingCall& call) const {
  store::KernelRow row{.name = KernelName(call.kernel),
                       .device = scope_.DeviceNumber(call.device),
                       .stream = NullIfZero(call.stream),
                       .process = scope_.process};
  if (call.without_times != nullptr) row = *call.without_times;
  TakeCall(call, row);
  row.untimed = !Finished(call) ? "unfinished" : call.without_times != nullptr ? "invalid" : "lost";
  return row;
}

void PendingCalls::GiveUp(const PendingCall& call) {
  if (call.launches_graph && call.last_result_ns == 0) scope_.Count(kGraphUntimed);
  if (!call.launches_kernel) return;
  const store::KernelRow row = UntimedRow(call);
  scope_.run.sink.AddFinal(row, call.key);
  ++scope_.run.work;
  scope_.Count(row.untimed == "unfinished" ? kUnfinished
               : row.untimed == "lost"     ? kTimesLost
                                           : kInvalidTimes);
}

}  // namespace wg::record
