#include "probe/annotations.h"

#include <atomic>

#include "probe/measured_range.h"
#include "probe/stream_lookup.h"
#include "probe/thread_state.h"

namespace wg::probe {
namespace {

constexpr int kRangeCountBits = 40;  // Above them, a range's id holds the number of its session.

std::atomic<uint64_t> last_range_id;
std::atomic<uint64_t> trigger_range_id;

// The calling thread's state, with its view of capture up to date.
[[gnu::always_inline]] inline ThreadState* Refreshed() {
  ThreadState* thread = ThreadState::Get();
  if (thread != nullptr) thread->session.capture().Refresh();
  return thread;
}

template <class Record>
[[gnu::always_inline]] inline Record Stamped(ThreadState& thread, Domain domain) {
  return {.domain = domain != nullptr ? thread.lane.NameNumber(domain->c_str()) : uint16_t{0},
          .window = static_cast<uint16_t>(thread.session.capture().window()),
          .ticks = thread.session.Ticks()};
}

bool TurnsCaptureOn(Session& session, std::string_view name) {
  const wire::Settings& settings = session.settings();
  return settings.trigger == wire::Trigger::kRange && name == settings.trigger_range.data() &&
         session.capture().StartByTrigger();
}

bool MeasuresRanges(const ThreadState& thread) {
  return thread.session.settings().plan.engine == wire::Engine::kRangeCounters;
}

// Inlined, so that a plain pop pays nothing for the name.
[[gnu::always_inline]] inline int Pop(Domain domain, std::string_view new_name) {
  ThreadState* thread = Refreshed();
  RangeStack* stack = thread != nullptr ? thread->ranges.Of(domain) : nullptr;
  if (stack == nullptr) return -1;
  if (stack->inherited != 0 && stack->depth == stack->inherited) [[unlikely]] {
    return stack->depth = --stack->inherited;
  }
  if (stack->depth == 0 && thread->session.began_late()) return -1;  // It was pushed before.
  // Even with nothing to pop, so that the recorder can count the mistake.
  thread->lane.Write(Stamped<wire::Pop>(*thread, domain), new_name);
  if (stack->depth == 0) return -1;
  if (MeasuresRanges(*thread)) [[unlikely]]
    OnRangeClosed({stack, static_cast<uint64_t>(stack->depth - 1)});
  if (--stack->depth == stack->trigger_level) [[unlikely]] {
    stack->trigger_level = -1;
    thread->session.capture().Stop();
  }
  return stack->depth;
}

}  // namespace

int PushRange(Domain domain, std::string_view name) noexcept {
  ThreadState* thread = Refreshed();
  RangeStack* stack = thread != nullptr ? thread->ranges.Of(domain) : nullptr;
  if (stack == nullptr) return -1;
  if (TurnsCaptureOn(thread->session, name)) stack->trigger_level = stack->depth;
  thread->lane.Write(Stamped<wire::Push>(*thread, domain), name);
  if (MeasuresRanges(*thread)) [[unlikely]]
    OnRangeOpened(thread->session, {stack, static_cast<uint64_t>(stack->depth)}, name);
  return stack->depth++;
}

int PopRange(Domain domain) noexcept { return Pop(domain, {}); }

int PopAndRenameRange(Domain domain, std::string_view name) noexcept { return Pop(domain, name); }

uint64_t StartRange(Domain domain, std::string_view name) noexcept {
  ThreadState* thread = Refreshed();
  if (thread == nullptr) return 0;
  const uint64_t id = (uint64_t{thread->session.number()} << kRangeCountBits) +
                      last_range_id.fetch_add(1, std::memory_order_relaxed) + 1;
  if (TurnsCaptureOn(thread->session, name)) trigger_range_id = id;
  auto start = Stamped<wire::RangeStart>(*thread, domain);
  start.id = id;
  thread->lane.Write(start, name);
  if (MeasuresRanges(*thread)) [[unlikely]]
    OnRangeOpened(thread->session, {nullptr, id}, name);
  return id;
}

void EndRange(Domain domain, uint64_t id) noexcept { EndAndRenameRange(domain, id, {}); }

void EndAndRenameRange(Domain domain, uint64_t id, std::string_view name) noexcept {
  ThreadState* thread = Refreshed();
  if (thread == nullptr || id == 0 || id >> kRangeCountBits < thread->session.number()) return;
  auto end = Stamped<wire::RangeEnd>(*thread, domain);
  end.id = id;
  thread->lane.Write(end, name);
  if (MeasuresRanges(*thread)) [[unlikely]]
    OnRangeClosed({nullptr, id});
  if (trigger_range_id == id && trigger_range_id.compare_exchange_strong(id, 0)) {
    thread->session.capture().Stop();
  }
}

void Mark(Domain domain, std::string_view name) noexcept {
  ThreadState* thread = Refreshed();
  if (thread == nullptr || !thread->session.capture().on()) return;
  thread->lane.Write(Stamped<wire::Mark>(*thread, domain), name);
}

void AddDeferred(Domain domain, wire::Deferred event, std::string_view name) noexcept {
  ThreadState* thread = Refreshed();
  if (thread == nullptr || !thread->session.capture().on()) return;
  event.domain = domain != nullptr ? thread->lane.NameNumber(domain->c_str()) : 0;
  thread->lane.Write(event, name);
}

void Count(std::string_view name, double value) noexcept {
  ThreadState* thread = Refreshed();
  if (thread == nullptr || !thread->session.capture().on()) return;
  thread->lane.Write(wire::Counter{.ticks = thread->session.Ticks(), .value = value}, name);
}

void NameThread(uint32_t thread, std::string_view name) noexcept {
  if (ThreadState* caller = ThreadState::Get()) {
    caller->lane.Write(wire::ThreadName{.thread = thread, .is_explicit = true}, name);
  }
}

void NameStream(uint32_t number, std::string_view name) noexcept {
  ThreadState* thread = ThreadState::Get();
  if (thread == nullptr) return;
  if (number != 0) {
    thread->lane.Write(wire::StreamName{.stream = number}, name);
    return;
  }
  Guarded([&] {
    thread->session.Notify(wire::Severity::kInfo, "unknown_stream_named",
                           "The program named a stream or queue that is not known, so the name is "
                           "left out. Name it after it has been created, in its own context.");
  });
}

void NameCudaStream(void* stream, std::string_view name) noexcept {
  const auto look_up = cuda_stream_number.load();
  if (const auto number = look_up != nullptr ? look_up(stream, name) : 0) NameStream(*number, name);
}

}  // namespace wg::probe
