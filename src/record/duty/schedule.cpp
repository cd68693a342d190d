#include "record/duty/schedule.h"

#include <algorithm>
#include <cmath>

namespace wg::record {
namespace {

constexpr int kOctaves = 20;
// The walk is counted in mean gaps, to this precision. Whole numbers give all hosts one result.
constexpr int64_t kUnitsInGap = 1 << 16;
// No start lies further from the even beat, in periods.
constexpr int64_t kFarthestWalk = 1024;

// From -kUnitsInGap / 2 to as much above zero. It is SplitMix64's mixer.
int64_t Noise(int octave, int64_t knot) {
  uint64_t bits = (static_cast<uint64_t>(knot) * kOctaves + octave) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<int64_t>((bits ^ bits >> 31) % kUnitsInGap) - kUnitsInGap / 2;
}

// Each octave joins noise at every 2^octave windows by straight lines, and is √2 times as high as
// the one before. Their slopes add up to 0.76 at most, so a gap keeps a quarter of the mean.
int64_t Walk(int64_t window) {
  int64_t sum = 0;
  for (int octave = 0; octave < kOctaves; ++octave) {
    const int64_t knot = window >> octave, length = int64_t{1} << octave;
    const int64_t along = window - knot * length;
    const int64_t height_permille = int64_t{octave % 2 == 0 ? 222 : 314} << (octave / 2);
    sum += (Noise(octave, knot) * (length - along) + Noise(octave, knot + 1) * along) *
           height_permille / (1000 * length);
  }
  return sum;
}

}  // namespace

DutySchedule::DutySchedule(double percent) {
  constexpr int64_t kWhole = 100'000;
  const int64_t share = std::clamp<int64_t>(std::llround(percent * kWhole / 100), 1, kWhole - 1);
  window_ns_ = std::max(kShortestWindowNs, kShortestMeanGapNs * share / (kWhole - share));
  period_ns_ = window_ns_ + window_ns_ / share * (kWhole - share);
  while (WindowNs(top_level_ + 1) <= kLongestWindowNs) ++top_level_;
}

int64_t DutySchedule::StartNs(int64_t window) const {
  return window * period_ns_ + (period_ns_ - window_ns_) / kUnitsInGap * Walk(window);
}

int64_t DutySchedule::NextStartNs(int64_t wall_ns, int level) const {
  int64_t low = wall_ns / period_ns_ - kFarthestWalk, high = low + 2 * kFarthestWalk;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (StartNs(middle) < wall_ns) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const int64_t stride = int64_t{1} << level;
  return StartNs((low + stride - 1) & -stride);
}

}  // namespace wg::record
