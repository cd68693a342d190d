#include "record/duty/duty_cycle.h"

#include <algorithm>

namespace wg::record {
namespace {

// For the last results of a window to arrive.
constexpr int64_t kJudgeAfterNs = os::kSecondNs;
// A program's first second on a GPU is start-up.
constexpr int64_t kEarlyAfterNs = os::kSecondNs;
constexpr int kMostEarlyWindows = 3;
// Each time that CUPTI 13.0 or 13.2 is attached, it makes a stream that it never frees, which takes
// 0.6 MB of the GPU's memory. So windows get longer and rarer as a run goes on: a day has about
// 150.
constexpr int kAttachmentsOfALength = 16;

}  // namespace

bool DutyCycle::Update(int64_t now_ns, int64_t wall_ns) {
  if (last_ && now_ns < last_->end_ns) return true;
  if (awaits_judging_) {
    if (now_ns < last_->end_ns + kJudgeAfterNs && !Scheduled(now_ns, wall_ns)) return false;
    Judge();
  }
  std::optional<Window> window = Scheduled(now_ns, wall_ns);
  const bool is_early = !window;
  if (is_early) window = Early(now_ns, wall_ns);
  if (!window) return false;
  last_ = window;
  last_was_early_ = is_early;
  has_attached_ = false;
  awaits_judging_ = true;
  counts_.Begin(now_ns, window->end_ns - now_ns, window->level);
  return true;
}

void DutyCycle::Interrupt() {
  last_.reset();
  awaits_judging_ = has_seen_work_ = false;
  early_windows_ = 0;
  early_due_ns_.reset();
  counts_.Begin(0, 0, 0);
}

void DutyCycle::OnRange(int64_t process, int64_t thread, std::string_view name, int64_t start_ns,
                        int64_t end_ns) {
  step_ranges_.Add(process, thread, name, start_ns, end_ns);
  if (awaits_judging_) counts_.Add(StemHash(name), end_ns, end_ns - start_ns);
}

void DutyCycle::Judge() {
  awaits_judging_ = false;
  if (counts_.has_work()) {
    has_seen_work_ = true;
    counted_level_ = std::min(counts_.End(), schedule_.top_level());
  } else if (last_was_early_) {
    last_->paid_ns = last_->end_ns;  // It cost next to nothing, and must not displace a real one.
  }
}

int DutyCycle::Level(int64_t now_ns) {
  return std::max(LevelForSteps(now_ns), attached_windows_ / kAttachmentsOfALength);
}

int DutyCycle::LevelForSteps(int64_t now_ns) {
  const std::optional<int64_t> step_ns = step_ranges_.PeriodNs(now_ns);
  if (!step_ns) return counted_level_;
  int level = 0;
  while (level < schedule_.top_level() && schedule_.WindowNs(level) < kStepsInWindow * *step_ns)
    ++level;
  return counted_level_ = level;
}

std::optional<DutyCycle::Window> DutyCycle::Scheduled(int64_t now_ns, int64_t wall_ns) {
  if (last_ && now_ns < last_->paid_ns) return std::nullopt;
  const int level = Level(now_ns);
  const int64_t length_ns = schedule_.WindowNs(level), lead_ns = wall_ns - now_ns;
  // A window that is under way is joined if enough of it is left.
  const int64_t least_ns =
      std::max(DutySchedule::kShortestWindowNs / 2, level > 0 ? length_ns / 2 : 0);
  const int64_t start_ns = schedule_.NextStartNs(wall_ns - length_ns + least_ns, level);
  if (start_ns > wall_ns) return std::nullopt;
  return Window{start_ns + length_ns - lead_ns,
                schedule_.NextStartNs(start_ns + 1, level) - lead_ns, level};
}

// So that a short run shows something, one window comes ahead of the schedule and takes the place
// of its next. If that one is empty, another is tried.
std::optional<DutyCycle::Window> DutyCycle::Early(int64_t now_ns, int64_t wall_ns) {
  if (!has_probe_ || has_ranks_ || has_seen_work_ || early_windows_ == kMostEarlyWindows) {
    return std::nullopt;
  }
  if (!early_due_ns_) early_due_ns_ = now_ns + (kEarlyAfterNs << early_windows_);
  if (now_ns < *early_due_ns_) return std::nullopt;
  const int level = Level(now_ns);
  const int64_t length_ns = schedule_.WindowNs(level);
  if (schedule_.NextStartNs(wall_ns, level) - wall_ns < length_ns + kJudgeAfterNs) {
    return std::nullopt;
  }
  early_due_ns_.reset();
  ++early_windows_;
  return Window{now_ns + length_ns, now_ns + schedule_.PeriodNs(level), level};
}

}  // namespace wg::record
