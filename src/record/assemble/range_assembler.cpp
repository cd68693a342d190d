#include "record/assemble/range_assembler.h"

#include <algorithm>

#include "base/text.h"
#include "record/duty/duty_cycle.h"

namespace wg::record {
namespace {

constexpr size_t kMaxDepth = 4096;
constexpr size_t kMaxStarted = 1 << 18;
constexpr int64_t kClockSlackNs = 10 * os::kMillisecondNs;

constexpr Problem kEndWithoutStart{
    kWarning, "range_not_open",
    "The program ended a range that was not open, so those ends were ignored. Look for a pop with "
    "no push in the same thread and domain."};
constexpr Problem kTooManyOpen{
    kWarning, "too_many_ranges",
    "More ranges were open than are followed (4,096 pushed in a thread, 262,144 started in a "
    "process), so some are listed as never closed. Look for a push with no pop."};
constexpr Problem kDeferredOutsideRun{
    kWarning, "deferred_event_untimed",
    "These deferred NVTX events are left out: their times lie outside the run, or they end before "
    "they start. Check that their schema names the clock that timed them."};

}  // namespace

void RangeAssembler::OnPush(RangeStack& stack, const Name* domain, const wire::Push& push,
                            std::string_view name, bool is_operator) {
  if (stack.ranges.size() == kMaxDepth) {
    const auto middle = stack.ranges.begin() + kMaxDepth / 2;
    std::for_each(stack.ranges.begin(), middle, [&](const OpenRange& range) { LeaveOpen(range); });
    stack.ranges.erase(stack.ranges.begin(), middle);
    stack.after_gap = true;
    scope_.Count(kTooManyOpen, kMaxDepth / 2);
  }
  stack.ranges.push_back({std::string(name), domain, scope_.run.clock.ToNs(push.ticks),
                          stack.thread, push.window, 0, is_operator,
                          std::exchange(stack.next_link, {})});
}

void RangeAssembler::OnPop(RangeStack& stack, const Name* domain, const wire::Pop& pop,
                           std::string_view new_name) {
  const auto innermost =
      std::ranges::find(stack.ranges.rbegin(), stack.ranges.rend(), domain, &OpenRange::domain);
  if (innermost == stack.ranges.rend()) {
    if (!stack.after_gap) scope_.Count(kEndWithoutStart);
    return;
  }
  Close(*innermost, stack.thread, pop.ticks, pop.window, new_name);
  stack.ranges.erase(std::prev(innermost.base()));
}

void RangeAssembler::OnStart(uint32_t thread, const Name* domain, const wire::RangeStart& start,
                             std::string_view name) {
  OpenRange range{std::string(name), domain, scope_.run.clock.ToNs(start.ticks), thread,
                  start.window};
  if (const auto early = early_ends_.extract(start.id)) {
    const EarlyEnd& ended = early.mapped();
    Close(range, ended.thread, ended.end.ticks, ended.end.window, ended.new_name);
  } else if (started_.size() < kMaxStarted) {
    started_.try_emplace(start.id, std::move(range));
  } else {
    LeaveOpen(range);
    scope_.Count(kTooManyOpen);
  }
}

void RangeAssembler::OnEnd(uint32_t thread, const wire::RangeEnd& end, std::string_view new_name) {
  if (const auto range = started_.extract(end.id)) {
    Close(range.mapped(), thread, end.ticks, end.window, new_name);
  } else {
    early_ends_[end.id] = {thread, end, scope_.run.clock.now_ns(), std::string(new_name)};
  }
}

void RangeAssembler::OnDeferred(uint32_t thread, const Name* domain, const wire::Deferred& event,
                                std::string_view name) {
  const TickClock& clock = scope_.run.clock;
  const auto to_ns = [&](uint64_t time) {
    return event.in_ticks != 0 ? clock.ToNs(time) : static_cast<int64_t>(time);
  };
  const int64_t start_ns = to_ns(event.start);
  const int64_t end_ns = to_ns(event.end);
  if (start_ns < clock.start_ns() || end_ns < start_ns || end_ns > clock.now_ns() + kClockSlackNs) {
    return scope_.Count(kDeferredOutsideRun);
  }
  store::RangeRow row = RowOf({.domain = domain, .start_ns = start_ns, .thread = thread});
  if (event.is_mark != 0) {
    scope_.run.sink.Add(store::MarkRow{name, start_ns, scope_.process, thread, row.domain});
  } else {
    row.name = name;
    row.end_ns = end_ns;
    scope_.run.sink.Add(row);
  }
}

void RangeAssembler::Checkpoint(RangeStack& stack) {
  for (OpenRange& range : stack.ranges) WriteIfLong(range);
}

void RangeAssembler::Checkpoint() {
  for (auto& [id, range] : started_) WriteIfLong(range);
  // A start is read in the same drain as its end or the next; each checkpoint follows a drain.
  scope_.Count(kEndWithoutStart, std::erase_if(early_ends_, [&](const auto& early) {
                 return early.second.seen_ns < last_checkpoint_ns_;
               }));
  last_checkpoint_ns_ = scope_.run.clock.now_ns();
}

void RangeAssembler::Abandon(RangeStack& stack) {
  for (const OpenRange& range : stack.ranges) LeaveOpen(range);
  stack.ranges.clear();
  stack.after_gap = true;
}

void RangeAssembler::Finish() {
  for (const auto& [id, range] : started_) LeaveOpen(range);
  scope_.Count(kEndWithoutStart, early_ends_.size());
}

store::RangeRow RangeAssembler::RowOf(const OpenRange& range) const {
  std::string_view rest = range.name;
  const std::string_view name = range.is_operator ? TakeUntil(rest, '\0') : std::exchange(rest, {});
  const std::string_view detail = TakeUntil(rest, '\0');
  return {.name = name,
          .start_ns = range.start_ns,
          .process = scope_.process,
          .thread = range.thread,
          .kind = range.is_operator ? "operator" : "range",
          .domain = range.domain != nullptr ? range.domain->raw : "",
          .detail = detail,
          .inputs = rest,
          .sequence = range.link.sequence,
          .stack = range.link.stack};
}

// For a range whose end has not come to say so.
bool RangeAssembler::Captured(const OpenRange& range) const {
  return range.key != 0 || range.window % 2 == 1 ||
         range.start_ns < std::min(scope_.wanted_until_ns, scope_.run.gate_open_until_ns);
}

void RangeAssembler::Close(const OpenRange& range, uint32_t thread, uint64_t ticks, uint16_t window,
                           std::string_view new_name) {
  if (scope_.run.duty != nullptr && !range.is_operator) {
    scope_.run.duty->OnRange(scope_.process, range.thread, new_name.empty() ? range.name : new_name,
                             range.start_ns, scope_.run.clock.ToNs(ticks));
  }
  if (range.key == 0 && range.window % 2 == 0 && window == range.window) return;
  // The two operators that open and close a record_function range are noise.
  if (range.is_operator && range.key == 0 && range.name.starts_with("profiler::")) return;
  store::RangeRow row = RowOf(range);
  if (!new_name.empty()) row.name = new_name;
  row.end_ns = std::max(range.start_ns, scope_.run.clock.ToNs(ticks));
  if (thread != range.thread) row.end_thread = thread;
  scope_.run.sink.AddFinal(row, range.key);
}

void RangeAssembler::WriteIfLong(OpenRange& range) {
  if (range.key == 0 && range.start_ns < scope_.run.clock.now_ns() - kWriteOpenAfterNs &&
      Captured(range)) {
    scope_.run.sink.AddOpen(RowOf(range), range.key);
  }
}

void RangeAssembler::LeaveOpen(const OpenRange& range) {
  if (Captured(range)) scope_.run.sink.AddFinal(RowOf(range), range.key);
}

}  // namespace wg::record
