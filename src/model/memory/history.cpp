#include "model/memory/history.h"

#include <set>

#include "store/scan.h"

namespace wg::model {
namespace {

bool RanPyTorch(const store::Trace& trace) {
  for (uint32_t id = 0; id < trace.text_count(); ++id) {
    const std::string_view text = trace.text(id).view;
    if (text.starts_with("aten::") || text.starts_with("void at::native::") || text == "pytorch")
      return true;
  }
  return false;
}

// How the memory that a job needs on one GPU has risen.
struct Growth {
  void Add(const MemoryMoment& now) {
    const int64_t bytes = now.balance.needed_bytes();
    if (bytes != last.balance.needed_bytes()) active.Include(now.time_ns);
    if (bytes > peak_bytes) std::tie(peak_bytes, risen_ns) = std::pair(bytes, now.time_ns);
    last = now;
  }
  // The peak has risen in the last fifth of the time.
  bool goes_on() const {
    return !active.empty() && Elapsed(risen_ns, active.end_ns) <= active.length_ns() / 5;
  }

  TimeSpan active;  // From its first change to its last.
  int64_t peak_bytes = 0;
  int64_t risen_ns = kNull;
  MemoryMoment last;
};

}  // namespace

MemoryHistory::MemoryHistory(const store::Trace& trace)
    : trace_(trace), sites_(trace), kinds_(FindTensorKinds(trace, sites_)) {
  for (const store::DeviceRow& device : store::ReadAll<store::DeviceRow>(trace)) {
    if (device.memory_bytes > 0) capacities_[device.device] = PossibleSize(device.memory_bytes);
  }
  std::set<int64_t> with_windows;
  TimeSpan starts;
  for (const store::WindowRow& window : store::ReadAll<store::WindowRow>(trace)) {
    has_gaps_ |= !with_windows.insert(window.process).second;
    starts.Include(window.start_ns);
  }
  if (!starts.empty()) start_ns_ = starts.start_ns;
  is_detailed_ = !kinds_.processes.empty() ||
                 std::ranges::any_of(store::ReadAll<store::RunRow>(trace),
                                     [](const auto& run) { return run.memory == 1; });
  hides_tensors_ = !is_detailed_ && RanPyTorch(trace);
  context_bytes_ = FirstContextBytes();
}

// A context is there before the first allocation, and a job may fail before NVML's next sample.
int64_t MemoryHistory::FirstContextBytes() {
  constexpr int64_t kLongestSearchNs = 5'000'000'000;
  const TimeSpan span = KeptPartOf({kinds_.first_change_ns, kNever});
  int64_t bytes = 0;
  if (!is_detailed_) return bytes;
  Replay(span, {.on_balance =
                    [&](int64_t, const MemoryMoment& now, const MemoryEvent*) {
                      if (bytes == 0) bytes = now.balance[Holder::kContext];
                    },
                .before_event =
                    [&](int64_t time_ns, int64_t, const Ledger&) {
                      return bytes == 0 && time_ns < WideSum{span.start_ns} + kLongestSearchNs;
                    }});
  return bytes;
}

int64_t MemoryHistory::CapacityOf(int64_t device) const {
  const auto found = capacities_.find(device);
  return found == capacities_.end() ? kNull : found->second;
}

void MemoryHistory::Replay(TimeSpan span, const Observer& observer) {
  span = KeptPartOf(span);
  Ledger ledger(sites_, kinds_, context_bytes_);
  int64_t events = 0;
  std::set<int64_t> untold;  // The devices that changed before the span.
  const auto tell = [&](int64_t device, int64_t time_ns, const MemoryEvent* event) {
    if (observer.on_balance)
      observer.on_balance(device, {time_ns, events, ledger.BalanceOf(device)}, event);
  };
  const auto begin_span = [&] {
    if (span.start_ns >= span.end_ns) return;
    for (const int64_t device : std::exchange(untold, {})) tell(device, span.start_ns, nullptr);
  };
  bool goes_on = true;
  ForEachMemoryEvent(trace_, [&](int64_t time_ns, const MemoryEvent& event) {
    ledger.Advance(std::min(time_ns, span.end_ns - 1), [&](int64_t device, int64_t at_ns) {
      if (at_ns <= span.start_ns) return void(untold.insert(device));
      begin_span();
      tell(device, at_ns, nullptr);
    });
    if (time_ns >= span.end_ns) return false;
    // What changes at the span's first instant is a part of how it begins.
    const bool is_inside = std::holds_alternative<store::FailureRow>(event)
                               ? time_ns >= span.start_ns
                               : time_ns > span.start_ns;
    if (is_inside && !untold.empty()) begin_span();
    goes_on = !observer.before_event || observer.before_event(time_ns, events, ledger);
    if (!goes_on) return false;
    ++events;
    ledger.Apply(event, [&](int64_t device) {
      is_inside ? tell(device, time_ns, &event) : void(untold.insert(device));
    });
    return true;
  });
  begin_span();
  if (goes_on && observer.before_event) observer.before_event(kNever, events, ledger);
}

std::map<int64_t, MemoryCrisis> MemoryHistory::Crises(TimeSpan span, KilledJobs killed_jobs) {
  std::map<int64_t, MemoryCrisis> crises;
  std::map<int64_t, Growth> growths;
  const auto on_balance = [&](int64_t device, const MemoryMoment& now, const MemoryEvent* event) {
    const auto* failure = std::get_if<store::FailureRow>(event);
    const auto* ended = std::get_if<store::ProcessRow>(event);
    const auto [found, is_new] = crises.try_emplace(device);
    MemoryCrisis& crisis = found->second;
    Growth& growth = growths[device];
    if (failure != nullptr && failure->outcome == "failed") {
      crisis = {now, *failure, sites_.OfStack(failure->process, failure->stack, failure->call)};
    } else if (crisis.failure) {
      return;
    } else if (ended != nullptr && ended->ending == "abrupt" && !crisis.was_killed &&
               killed_jobs == KilledJobs::kAtTheEndIfGrowing && growth.goes_on()) {
      crisis = {growth.last};
      crisis.was_killed = true;
    } else if (is_new || now.balance.needed_bytes() >= growth.peak_bytes + crisis.was_killed) {
      crisis = {now};  // Of equal peaks the last, by when NVML's samples have caught up.
    }
    growth.Add(now);
  };
  Replay(span, {on_balance});
  std::multimap<int64_t, int64_t> waiting;  // Devices, by their moments.
  for (const auto& [device, crisis] : crises) waiting.emplace(crisis.events, device);
  Replay(span, {.before_event = [&](int64_t, int64_t events, const Ledger& ledger) {
           for (; !waiting.empty() && waiting.begin()->first == events;
                waiting.erase(waiting.begin())) {
             const int64_t device = waiting.begin()->second;
             ledger.ForEachBlock([&](const LiveBlock& block) {
               if (block.device == device) crises[device].blocks.push_back(block);
             });
           }
           return !waiting.empty();
         }});
  return crises;
}

}  // namespace wg::model
