#include "record/duty/window_length.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"

namespace wg::record {
namespace {

constexpr size_t kMostSeries = 1024, kMostCounts = 8192;
constexpr int64_t kForgetAfterWindows = 16;
// A window is only shortened to a length that holds this many steps, so that it stays there.
constexpr int64_t kAmpleCount = kStepsInWindow * 3 / 2;
constexpr int kParts = 64, kMostPatience = 96;

bool HasStepWord(std::string_view name) {
  const auto has = [&](std::string_view word) {
    return !std::ranges::search(name, word, {}, [](char letter) { return letter | 0x20; }).empty();
  };
  return has("step") || has("iter") || has("batch");
}

}  // namespace

uint64_t StemHash(std::string_view name) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char letter : name) {
    if (letter < '0' || letter > '9') hash = (hash ^ letter) * 0x100000001b3;
  }
  return hash;
}

void StepRanges::Add(int64_t process, int64_t thread, std::string_view name, int64_t start_ns,
                     int64_t end_ns) {
  if (!HasStepWord(name)) return;
  const std::tuple key(process, thread, StemHash(name));
  if (series_.size() >= kMostSeries && !series_.contains(key)) return;
  const auto [entry, is_new] = series_.try_emplace(key);
  Series& series = entry->second;
  if (!is_new && start_ns >= series.end_ns) {
    const int64_t period_ns = start_ns - series.start_ns;
    series.periods_ns[series.periods++ % std::ssize(series.periods_ns)] = period_ns;
    // A range such as `save step 500` comes seldom, and is no step.
    series.fills_period = 4 * (series.end_ns - series.start_ns) >= period_ns;
  }
  series.start_ns = start_ns;
  series.end_ns = end_ns;
}

std::optional<int64_t> StepRanges::PeriodNs(int64_t now_ns) {
  constexpr int64_t kLongestSilenceNs = 600 * os::kSecondNs;
  std::optional<int64_t> longest_ns;
  for (auto entry = series_.begin(); entry != series_.end();) {
    const Series& series = entry->second;
    // The middle one, so that neither warm-up nor a stall counts. With one period it is 0.
    auto sorted_ns = series.periods_ns;
    std::ranges::sort(sorted_ns);
    const int64_t period_ns = sorted_ns[1], silence_ns = now_ns - series.end_ns;
    if (period_ns > 0 && series.fills_period && silence_ns <= 3 * period_ns + os::kSecondNs) {
      longest_ns = std::max(longest_ns.value_or(0), period_ns);
    }
    entry = silence_ns > std::max(kLongestSilenceNs, 3 * period_ns) ? series_.erase(entry)
                                                                    : std::next(entry);
  }
  return longest_ns;
}

void WindowCounts::Begin(int64_t start_ns, int64_t length_ns, int level) {
  start_ns_ = start_ns;
  length_ns_ = length_ns;
  level_ = level;
  total_ = 0;
  active_parts_ = 0;
  for (auto& [what, each] : counts_) {
    each.count = 0;
    each.duration_ns = 0;
  }
}

void WindowCounts::Add(uint64_t what, int64_t time_ns, int64_t duration_ns) {
  if (time_ns < start_ns_ || time_ns >= start_ns_ + length_ns_) return;
  ++total_;
  active_parts_ |= uint64_t{1} << ((time_ns - start_ns_) * kParts / length_ns_);
  if (counts_.size() >= kMostCounts && !counts_.contains(what)) return;
  Count& each = counts_[what];
  ++each.count;
  each.duration_ns += static_cast<double>(duration_ns);
}

// A step is at least as long as the longest time in which nothing happened, so the window holds
// about this many at most.
int64_t WindowCounts::StepsByPauses() const {
  int longest = 0;
  for (uint64_t idle = ~active_parts_; idle != 0; idle &= idle << 1) ++longest;
  return kParts / (longest + 1);
}

int WindowCounts::End() {
  const auto length_ns = static_cast<double>(std::exchange(length_ns_, 0));
  if (!has_work()) return level_;
  const bool pauses = StepsByPauses() < kStepsInWindow;
  int doublings = std::exchange(paused_before_, pauses) && pauses ? 1 : 0;
  int64_t rarest = StepsByPauses();  // Or how often anything came that the last window had too.
  for (auto& [what, each] : counts_) {
    const bool in_last = each.windows > 0 && each.last_window == window_ - 1;
    if (each.count == 0) {
      // What only one window had may have been start-up.
      if (in_last && each.windows > 1 && each.was_substantial) doublings = 2;
      continue;
    }
    // Less than this is a logger's or a monitor's work beside a fast loop.
    each.was_substantial = 1000 * each.count >= total_ || 100 * each.duration_ns >= length_ns;
    if (each.windows > 0 && each.was_substantial && each.count < kStepsInWindow) {
      doublings = std::max(doublings, each.count == 1 ? 2 : 1);
    }
    if (in_last) rarest = std::min(rarest, each.count);
    each.last_window = window_;
    each.windows = std::min(each.windows + 1, 2);
  }
  ++window_;
  std::erase_if(counts_, [&](const auto& entry) {
    return entry.second.last_window < window_ - kForgetAfterWindows;
  });
  const bool ample = rarest >= 2 * kAmpleCount;
  ample_windows_ = ample && doublings == 0 ? std::min(ample_windows_ + 1, kMostPatience) : 0;
  if (doublings > 0) {
    if (std::exchange(has_shortened_, false)) patience_ = std::min(2 * patience_, kMostPatience);
    return level_ + doublings;
  }
  if (level_ == 0 || ample_windows_ < patience_) return level_;
  ample_windows_ = 0;
  has_shortened_ = true;
  int level = level_;
  for (; level > 0 && rarest >= 2 * kAmpleCount; rarest /= 2) --level;
  return level;
}

}  // namespace wg::record
