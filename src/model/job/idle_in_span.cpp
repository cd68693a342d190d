#include "model/job/idle_in_span.h"

#include <algorithm>
#include <optional>

namespace wg::model {
namespace {

std::optional<Idle> PartWithin(Idle idle, TimeSpan window) {
  idle.start_ns = std::max(idle.start_ns, window.start_ns);
  idle.end_ns = std::min(idle.end_ns, window.end_ns);
  return idle.start_ns < idle.end_ns ? std::optional(idle) : std::nullopt;
}

}  // namespace

TimeSpan IdleInSpan::Wanted() const {
  TimeSpan wanted = window_;
  for (const auto& [device, beside] : beside_) {
    if (beside.next_start_ns != kNull) wanted.Include(beside.next_start_ns + 1);
  }
  return wanted;
}

void IdleInSpan::OnModel(const Model& model) {
  for (IdleObserver* each : observers_) each->OnModel(model);
}

bool IdleInSpan::WantsGap(TimeSpan gap) const { return Overlap(gap, window_) > 0; }

bool IdleInSpan::OnIdle(int64_t device, const Idle& idle) {
  const std::optional<Idle> part = PartWithin(idle, window_);
  return !part || std::ranges::all_of(
                      observers_, [&](IdleObserver* each) { return each->OnIdle(device, *part); });
}

void IdleInSpan::OnCopiesAlone(int64_t device, TimeSpan span) {
  if (Overlap(span, window_) == 0) return;
  for (IdleObserver* each : observers_) each->OnCopiesAlone(device, span.ClippedTo(window_));
}

void IdleInSpan::OnDevice(int64_t device, const DeviceSpan& span) {
  DeviceSpan part{span.ClippedTo(window_), span.first_process, span.last_process};
  // A sweep that began at the span has not seen the device's first work.
  const bool has_earlier = beside_[device].has_earlier;
  if (has_earlier) part.start_ns = window_.start_ns;
  if (part.start_ns >= window_.end_ns || part.end_ns < part.start_ns ||
      (has_earlier && part.end_ns == part.start_ns)) {
    return;
  }
  for (IdleObserver* each : observers_) each->OnDevice(device, part);
}

std::vector<Idle> ClippedIdle(const std::vector<Idle>& pieces, TimeSpan window) {
  std::vector<Idle> parts;
  for (const Idle& piece : pieces) {
    if (const std::optional<Idle> part = PartWithin(piece, window)) parts.push_back(*part);
  }
  return parts;
}

}  // namespace wg::model
