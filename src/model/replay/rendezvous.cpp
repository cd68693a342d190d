#include "model/replay/rendezvous.h"

#include <numeric>

namespace wg::model::detail {
namespace {

int64_t WithinHorizon(WideSum time_ns) {
  return std::clamp(Clamped(time_ns), -store::kMaxTimeNs, store::kMaxTimeNs);
}

}  // namespace

Rendezvous::Rendezvous(const Model& model)
    : model_(model),
      arrived_(model.seats.size()),
      shifts_ns_(model.processes.size()),
      stopped_at_(model.processes.size(), kNone),
      runnable_(model.processes.size()) {
  meetings_.reserve(model.meetings.size());
  for (const RankMeeting& meeting : model.meetings) meetings_.push_back({meeting.seats});
  std::iota(runnable_.begin(), runnable_.end(), 0);
}

void Rendezvous::Arrive(const RankLink& link, int64_t time_ns) {
  if (link.meeting == kNone) return;
  const RankSeat& seat = model_.seats[link.seat];
  const int64_t shared_ns = WithinHorizon(WideSum{time_ns} + link.offset_ns);
  shifts_ns_[seat.process] = shared_ns - seat.start_ns;
  arrived_[link.seat] = true;
  State& state = meetings_[link.meeting];
  if (state.missing == 0) return;
  state.ready_ns = std::max(state.ready_ns, shared_ns);
  if (--state.missing == 0) Complete(link.meeting);
}

int64_t Rendezvous::ReadyAt(const RankLink& link) {
  const State& state = meetings_[link.meeting];
  if (state.missing == 0) return WithinHorizon(WideSum{state.ready_ns} - link.offset_ns);
  const RankSeat& seat = model_.seats[link.seat];
  stopped_at_[seat.process] = link.seat;
  stopped_.emplace(seat.start_ns, link.meeting);
  return kNull;
}

void Rendezvous::Complete(uint32_t meeting) {
  const RankMeeting& met = model_.meetings[meeting];
  for (uint32_t seat = met.first_seat; seat < met.first_seat + met.seats; ++seat) {
    const uint32_t process = model_.seats[seat].process;
    if (stopped_at_[process] != seat) continue;
    stopped_at_[process] = kNone;
    stopped_.erase({model_.seats[seat].start_ns, meeting});
    runnable_.push_back(process);
  }
}

// A process is replayed in the order of its launches, so it stops as a whole where only one of its
// streams would. If all have stopped, those missing at the earliest meeting are taken to come as
// early or late as they came to their last.
void Rendezvous::BreakDeadlock() {
  const uint32_t meeting = stopped_.begin()->second;
  const RankMeeting& met = model_.meetings[meeting];
  State& state = meetings_[meeting];
  for (uint32_t index = met.first_seat; index < met.first_seat + met.seats; ++index) {
    const RankSeat& seat = model_.seats[index];
    if (!arrived_[index])
      state.ready_ns = std::max(state.ready_ns,
                                WithinHorizon(WideSum{seat.start_ns} + shifts_ns_[seat.process]));
  }
  state.missing = 0;
  Complete(meeting);
}

uint32_t Rendezvous::Next() {
  if (runnable_.empty() && !stopped_.empty()) BreakDeadlock();
  if (runnable_.empty()) return kNone;
  const uint32_t process = runnable_.front();
  runnable_.pop_front();
  return process;
}

}  // namespace wg::model::detail
