#include "model/replay/rendezvous.h"

#include <numeric>
#include <utility>

namespace wg::model::detail {
namespace {

int64_t WithinHorizon(WideSum time_ns) {
  return std::clamp(Clamped(time_ns), -store::kMaxTimeNs, store::kMaxTimeNs);
}

}  // namespace

Rendezvous::Rendezvous(const Model& model)
    : model_(model),
      arrived_(model.seats.size()),
      ranks_(model.processes.size()),
      runnable_(model.processes.size()) {
  meetings_.reserve(model.meetings.size());
  for (const RankMeeting& meeting : model.meetings) meetings_.push_back({meeting.seats});
  std::iota(runnable_.rbegin(), runnable_.rend(), 0);
}

void Rendezvous::Arrive(const RankLink& link, int64_t time_ns) {
  if (link.meeting == kNone) return;
  Rank& rank = ranks_[running_];
  rank.arrived_at = link.seat;
  rank.arrived_ns = WithinHorizon(WideSum{time_ns} + link.offset_ns);
  arrived_[link.seat] = true;
  State& state = meetings_[link.meeting];
  if (state.missing == 0) return;
  state.ready_ns = std::max(state.ready_ns, rank.arrived_ns);
  if (--state.missing == 0) Complete(state);
}

int64_t Rendezvous::ReadyAt(const RankLink& link) {
  State& state = meetings_[link.meeting];
  if (state.missing == 0) return WithinHorizon(WideSum{state.ready_ns} - link.offset_ns);
  Rank& rank = ranks_[running_];
  rank.stopped_at = &link;
  rank.next_waiter = std::exchange(state.waiter, running_);
  if (!std::exchange(rank.has_moved, true)) moved_.push_back(running_);
  return kNull;
}

void Rendezvous::Complete(State& state) {
  state.missing = 0;
  for (uint32_t process = state.waiter; process != kNone; process = ranks_[process].next_waiter) {
    ranks_[process].stopped_at = nullptr;
    runnable_.push_back(process);
  }
}

// A process is replayed in the order of its launches, so it stops as a whole where only one of its
// streams would. If all have stopped, those missing at the earliest meeting are taken to come as
// early or late as they came to their last.
void Rendezvous::BreakDeadlock() {
  for (const uint32_t process : std::exchange(moved_, {})) {
    ranks_[process].has_moved = false;
    if (const RankLink* link = ranks_[process].stopped_at)
      stops_.emplace(model_.seats[link->seat].start_ns, link->meeting);
  }
  while (!stops_.empty() && meetings_[stops_.begin()->second].missing == 0)
    stops_.erase(stops_.begin());
  if (stops_.empty()) return;
  const RankMeeting& met = model_.meetings[stops_.begin()->second];
  State& state = meetings_[stops_.begin()->second];
  for (uint32_t index = met.first_seat; index < met.first_seat + met.seats; ++index) {
    if (arrived_[index]) continue;
    const RankSeat& seat = model_.seats[index];
    const Rank& rank = ranks_[seat.process];
    const int64_t shift_ns =
        rank.arrived_at != kNone ? rank.arrived_ns - model_.seats[rank.arrived_at].start_ns : 0;
    state.ready_ns = std::max(state.ready_ns, WithinHorizon(WideSum{seat.start_ns} + shift_ns));
  }
  Complete(state);
}

uint32_t Rendezvous::Next() {
  if (runnable_.empty()) BreakDeadlock();
  if (runnable_.empty()) return kNone;
  running_ = runnable_.back();
  runnable_.pop_back();
  return running_;
}

}  // namespace wg::model::detail
