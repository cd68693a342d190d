#include "record/assemble/process_labels.h"

#include <algorithm>

#include "record/duty/duty_cycle.h"
#include "record/stored_command.h"

namespace wg::record {
namespace {

// The sampler may still report a thread just after its probe has said goodbye.
constexpr int64_t kThreadAfterlifeNs = 2 * os::kSecondNs;

}  // namespace

ProcessLabels::ProcessLabels(ProcessScope& scope)
    : scope_(scope),
      row_{.process = scope.process, .start_ns = scope.run.clock.now_ns(), .host = scope.run.host},
      window_{.process = scope.process, .start_ns = row_.start_ns} {}

void ProcessLabels::OnStart(const ProcessStart& start) {
  start_ = start;
  row_.pid = start_.pid;
  row_.parent_pid = start_.parent_pid;
  row_.name = start_.name;
  row_.command = start_.command;
  scope_.run.sink.AddOpen(row_, key_);
}

void ProcessLabels::OnIdentity(const wire::Identity& identity, std::string_view visible_devices) {
  visible_devices_ = visible_devices;
  row_.visible_devices = visible_devices_;
  if (identity.rank >= 0) {
    row_.rank = identity.rank;
    rank_is_of_ranks_ = INT32_MAX;
    if (scope_.run.duty != nullptr) scope_.run.duty->OnRank();
  }
  if (identity.local_rank >= 0) row_.local_rank = identity.local_rank;
  scope_.run.sink.AddOpen(row_, key_);
}

void ProcessLabels::OnCommunicator(int32_t size, int32_t member) {
  if (size <= rank_is_of_ranks_ || member < 0) return;
  rank_is_of_ranks_ = size;
  row_.rank = member;
  scope_.run.sink.AddOpen(row_, key_);
}

void ProcessLabels::OnThreadName(uint32_t thread, std::string_view name, bool is_explicit) {
  Label& label = threads_[thread];
  if (label.is_explicit && !is_explicit) return;
  label.is_explicit = is_explicit;
  std::string stored = is_explicit ? std::string(name) : StoredThreadName(name, start_.name);
  if (label.key != 0 && label.name == stored) return;
  label.name = std::move(stored);
  scope_.run.sink.AddOpen(ThreadRowOf(thread, label), label.key);
}

void ProcessLabels::OnThreadEnd(uint32_t thread) {
  const auto found = threads_.find(thread);
  if (found != threads_.end()) found->second.ended_ns = scope_.run.clock.now_ns();
}

void ProcessLabels::OnStreamName(uint32_t stream, std::string_view name) {
  Label& label = streams_[stream];
  label.name = name;
  scope_.run.sink.AddOpen(store::StreamRow{scope_.process, stream, name}, label.key);
}

void ProcessLabels::OnWindow(const wire::Window& window) {
  const int64_t time_ns = scope_.run.clock.ToNs(window.ticks);
  const bool was_on = scope_.wanted_until_ns == store::kMaxTimeNs;
  scope_.has_windows = true;
  scope_.wanted_until_ns = window.on != 0 ? store::kMaxTimeNs : time_ns;
  // A process counts as on from its start, unless its first word is that it went on later.
  if (was_on && window.on == 0) CloseWindow(time_ns);
  if (window.on != 0) {
    if (scope_.run.duty != nullptr) scope_.run.duty->OnAttached();
    window_ = {.process = scope_.process, .start_ns = time_ns};
    scope_.run.sink.AddOpen(window_, window_key_);
  }
}

void ProcessLabels::CloseWindow(int64_t time_ns) {
  window_.end_ns = std::max(window_.start_ns, time_ns);
  scope_.run.sink.AddFinal(window_, std::exchange(window_key_, 0));
}

void ProcessLabels::OnDetail(const wire::Detail& detail) {
  const int64_t time_ns = scope_.run.clock.ToNs(detail.ticks);
  CloseDetail(time_ns);
  if (detail.on == 0) return;
  detail_ = {.process = scope_.process, .start_ns = time_ns};
  scope_.run.sink.AddOpen(detail_, detail_key_);
}

void ProcessLabels::CloseDetail(int64_t time_ns) {
  if (detail_key_ == 0) return;
  detail_.end_ns = std::max(detail_.start_ns, time_ns);
  scope_.run.sink.AddFinal(detail_, std::exchange(detail_key_, 0));
}

void ProcessLabels::OnUnobserved(const wire::Unobserved& change) {
  const int64_t time_ns = scope_.run.clock.ToNs(change.ticks);
  CloseUnobserved(time_ns);
  if (change.reason == wire::Blindness::kNone) return;
  scope_.gave_way |= change.reason == wire::Blindness::kOtherProfiler;
  unobserved_ = {
      .process = scope_.process,
      .start_ns = time_ns,
      .reason = change.reason == wire::Blindness::kNoCupti ? "no CUPTI" : "other profiler"};
  scope_.run.sink.AddOpen(unobserved_, unobserved_key_);
}

void ProcessLabels::CloseUnobserved(int64_t time_ns) {
  if (unobserved_key_ == 0) return;
  unobserved_.end_ns = std::max(unobserved_.start_ns, time_ns);
  scope_.run.sink.AddFinal(unobserved_, std::exchange(unobserved_key_, 0));
}

void ProcessLabels::Checkpoint() {
  std::erase_if(threads_, [&](const auto& entry) {
    const auto& [thread, label] = entry;
    const bool gone =
        label.ended_ns != 0 && label.ended_ns < scope_.run.clock.now_ns() - kThreadAfterlifeNs;
    if (gone) scope_.run.sink.AddFinal(ThreadRowOf(thread, label), label.key);
    return gone;
  });
}

void ProcessLabels::Finish(wire::Ending ending) {
  store::RowSink& sink = scope_.run.sink;
  for (const auto& [thread, label] : threads_) sink.AddFinal(ThreadRowOf(thread, label), label.key);
  for (const auto& [stream, label] : streams_) {
    sink.AddFinal(store::StreamRow{scope_.process, stream, label.name}, label.key);
  }
  if (window_key_ != 0) CloseWindow(scope_.run.clock.now_ns());
  CloseDetail(scope_.run.clock.now_ns());
  CloseUnobserved(scope_.run.clock.now_ns());
  if (ending != wire::Ending::kStillRunning) {
    row_.end_ns = scope_.run.clock.now_ns();
    row_.ending = ending == wire::Ending::kExit      ? "exit"
                  : ending == wire::Ending::kExec    ? "exec"
                  : ending == wire::Ending::kUnknown ? ""
                                                     : "abrupt";
  }
  sink.AddFinal(row_, key_);
}

store::ThreadRow ProcessLabels::ThreadRowOf(uint32_t thread, const Label& label) const {
  return {scope_.process, thread, label.name};
}

}  // namespace wg::record
