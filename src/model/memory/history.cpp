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
}

int64_t MemoryHistory::CapacityOf(int64_t device) const {
  const auto found = capacities_.find(device);
  return found == capacities_.end() ? kNull : found->second;
}

void MemoryHistory::Replay(TimeSpan span, const Observer& observer) {
  span = KeptPartOf(span);
  Ledger ledger(sites_, kinds_);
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
    if (time_ns >= span.end_ns) return false;
    // What changes at the span's first instant is a part of how it begins.
    const bool is_inside = std::holds_alternative<store::FailureRow>(event)
                               ? time_ns >= span.start_ns
                               : time_ns > span.start_ns;
    if (is_inside && !untold.empty()) begin_span();
    goes_on = !observer.before_event || observer.before_event(time_ns, events, ledger);
    if (!goes_on) return false;
    ++events;
    ledger.Apply(time_ns, event, [&](int64_t device) {
      is_inside ? tell(device, time_ns, &event) : void(untold.insert(device));
    });
    return true;
  });
  begin_span();
  if (goes_on && observer.before_event) observer.before_event(kNever, events, ledger);
}

std::map<int64_t, MemoryCrisis> MemoryHistory::Crises(TimeSpan span) {
  std::map<int64_t, MemoryCrisis> crises;
  Replay(span,
         {.on_balance = [&](int64_t device, const MemoryMoment& now, const MemoryEvent* event) {
           const auto* failure = std::get_if<store::FailureRow>(event);
           const bool fails = failure != nullptr && failure->outcome == "failed";
           const auto [found, is_new] = crises.try_emplace(device);
           MemoryCrisis& crisis = found->second;
           if (fails) {
             crisis.failure = *failure;
             crisis.failure_site = sites_.OfStack(failure->process, failure->stack, failure->call);
           }
           // Of equal peaks the last, by when NVML's samples have caught up.
           if (is_new || fails ||
               (!crisis.failure && now.balance.needed_bytes() >= crisis.balance.needed_bytes())) {
             static_cast<MemoryMoment&>(crisis) = now;
           }
         }});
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
