#include "probe/stacks/detail_windows.h"

#include <algorithm>

#include "os/clock.h"

namespace wg::probe::stacks {
namespace {

constexpr int64_t kRepeatsToClose = 32;
// A window's first calls may lack the operators that had begun before it opened.
constexpr int64_t kUnsureCalls = 8;
// From one regular window to the next, in lengths of a window. The first few come sooner, so that
// a short run has one after its warm-up.
constexpr int64_t kSpacingGrowth = 4, kWidestSpacing = 128;
constexpr int64_t kCallsBetweenLooks = 1024;  // At the clock.
// However much is new, windows take no more than the first credit and this share of all calls.
constexpr double kMostShare = 1.0 / 64;
constexpr double kLeastCreditToOpen = 2000;

}  // namespace

bool DetailWindows::Consider(LaunchTrail& trail) {
  const std::lock_guard lock(mutex_);
  const int64_t calls = std::exchange(trail.uncounted, 0);
  calls_ += calls;
  credit_ = std::min<double>(credit_ + kMostShare * static_cast<double>(calls), kMostCredit);
  if (is_open()) return true;
  if (credit_ < kLeastCreditToOpen) {
    Learn(trail.pair);  // A regular window will have to find it.
    return false;
  }
  if (!IsKnown(trail.pair)) {
    // The launch that opens a window misses its operator, which has already begun. So when it comes
    // again, the window stays open until it has come once more.
    const auto [last, is_first] = openers_.try_emplace(trail.pair, calls_);
    const int64_t period = calls_ - last->second;
    if (!is_first) Learn(trail.pair);
    if (static_cast<double>(period) < credit_ / 8) open_until_ = calls_ + period + kRepeatsToClose;
  } else if (calls_ >= due_at_) {
    if (spacing_ == kWidestSpacing && os::NowNs() < closed_ns_ + least_rest_ns_) {
      due_at_ = calls_ + kCallsBetweenLooks;
      return false;
    }
    longest_ = 0;
    spacing_ = std::min(spacing_ * kSpacingGrowth, kWidestSpacing);
  } else {
    return false;
  }
  Open();
  return true;
}

void DetailWindows::OnDetailedCall(const LaunchTrail& trail, uint64_t key) {
  const std::lock_guard lock(mutex_);
  operators_since_call_ = 0;
  if (!is_open()) return;
  if (++calls_ > opened_at_ + kUnsureCalls) Learn(trail.pair);
  if (holds_ > 0 && credit_ > -kMostCredit) return void(--credit_);
  holds_ = 0;  // A capture that failed was never seen to end.
  if (missed_forward_ && !std::exchange(began_anew_, true)) keys_.clear();
  if (key != 0) repeats_ = keys_.insert(key).second ? 0 : repeats_ + 1;
  if (--credit_ <= 0 || (repeats_ >= kRepeatsToClose && calls_ >= open_until_)) Close();
}

void DetailWindows::Hold(bool held) {
  const std::lock_guard lock(mutex_);
  holds_ = std::max<int64_t>(holds_ + (held ? 1 : -1), 0);
  if (held && !is_open()) Open();
}

void DetailWindows::OpenNow() {
  const std::lock_guard lock(mutex_);
  if (!is_open()) Open();
}

void DetailWindows::Open() {
  opened_at_ = calls_;
  repeats_ = operators_since_call_ = 0;
  first_forward_ = INT64_MAX;
  missed_forward_ = began_anew_ = false;
  open_ = true;
  on_change_(true);
}

void DetailWindows::Close() {
  open_ = false;
  on_change_(false);
  keys_ = {};
  closed_ns_ = os::NowNs();
  longest_ = std::max({longest_, calls_ - opened_at_, 2 * kRepeatsToClose});
  due_at_ = calls_ + longest_ * std::min(spacing_ * kSpacingGrowth, kWidestSpacing);
}

void DetailWindows::CloseUnlessHeld() {
  const std::lock_guard lock(mutex_);
  if (is_open() && holds_ == 0) Close();
}

}  // namespace wg::probe::stacks
