#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/model_names.h"

namespace wg::analysis {

// Exact moments of some durations, and a histogram that narrows their median down to under 1%.
class DurationTally {
 public:
  // The median is the value with `rank` smaller ones among those in [low_ns, high_ns].
  struct MedianPlace {
    int64_t low_ns = 0;
    int64_t high_ns = 0;
    int64_t rank = 0;
  };

  void Add(int64_t ns) {
    ++count_;
    total_ += ns;
    squares_ += Wide{static_cast<uint64_t>(ns)} * static_cast<uint64_t>(ns);
    extremes_.start_ns = std::min(extremes_.start_ns, ns);
    extremes_.end_ns = std::max(extremes_.end_ns, ns);
    Count(ns);
  }
  void Merge(const DurationTally& other);

  int64_t count() const { return count_; }
  // These need a count above 0.
  int64_t total_ns() const { return Clamped(total_); }
  int64_t min_ns() const { return extremes_.start_ns; }
  int64_t max_ns() const { return extremes_.end_ns; }
  int64_t stddev_ns() const;
  MedianPlace FindMedian();

 private:
  using Wide = unsigned __int128;
  static constexpr int kBucketBits = 7;  // 128 buckets to each power of two.

  static size_t BucketOf(uint64_t ns) {
    const size_t shift = std::bit_width(ns | (1U << kBucketBits)) - (kBucketBits + 1);
    return (shift << kBucketBits) + (ns >> shift);
  }
  void Count(int64_t ns) {
    const size_t place = BucketOf(ns) - first_bucket_;
    if (place < buckets_.size()) {
      ++buckets_[place];
    } else {
      CountOutsideBuckets(ns);
    }
  }
  void CountOutsideBuckets(int64_t ns);
  int64_t& Bucket(size_t bucket);

  WideSum total_ = 0;
  Wide squares_ = 0;
  int64_t count_ = 0;
  TimeSpan extremes_;
  size_t first_bucket_ = 0;
  std::vector<int64_t> buckets_;
  // The first values are kept as they are: for a rare name that is smaller than a histogram.
  std::vector<int64_t> first_values_;
};

}  // namespace wg::analysis
