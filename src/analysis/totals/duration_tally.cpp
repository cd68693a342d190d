#include "analysis/totals/duration_tally.h"

#include <algorithm>
#include <cmath>

namespace wg::analysis {
namespace {

constexpr size_t kFirstValues = 128;

}  // namespace

void DurationTally::CountOutsideBuckets(int64_t ns) {
  if (buckets_.empty() && first_values_.size() < kFirstValues) {
    first_values_.push_back(ns);
  } else {
    ++Bucket(BucketOf(ns));
  }
}

int64_t& DurationTally::Bucket(size_t bucket) {
  if (buckets_.empty()) first_bucket_ = bucket;
  if (bucket < first_bucket_) {
    buckets_.insert(buckets_.begin(), first_bucket_ - bucket, 0);
    first_bucket_ = bucket;
  }
  buckets_.resize(std::max(buckets_.size(), bucket - first_bucket_ + 1));
  return buckets_[bucket - first_bucket_];
}

void DurationTally::Merge(const DurationTally& other) {
  if (other.count_ == 0) return;
  count_ += other.count_;
  total_ += other.total_;
  squares_ += other.squares_;
  extremes_.Include(other.min_ns());
  extremes_.Include(other.max_ns());
  for (size_t i = 0; i < other.buckets_.size(); ++i) {
    Bucket(other.first_bucket_ + i) += other.buckets_[i];
  }
  for (const int64_t ns : other.first_values_) Count(ns);
}

int64_t DurationTally::stddev_ns() const {
  if (count_ < 2) return kNull;
  // In integers, where subtracting two large sums loses nothing.
  const Wide mean = total_ / count_;
  const Wide rest = total_ % count_;
  const double deviations = static_cast<double>(squares_ - mean * (mean * count_ + 2 * rest)) -
                            static_cast<double>(rest * rest) / static_cast<double>(count_);
  return std::llround(std::sqrt(std::max(0.0, deviations) / static_cast<double>(count_ - 1)));
}

DurationTally::MedianPlace DurationTally::FindMedian() {
  int64_t rank = (count_ - 1) / 2;
  if (buckets_.empty()) {
    std::ranges::nth_element(first_values_, first_values_.begin() + rank);
    return {first_values_[rank], first_values_[rank]};
  }
  for (const int64_t ns : first_values_) ++Bucket(BucketOf(ns));
  first_values_.clear();
  size_t place = 0;
  while (rank >= buckets_[place]) rank -= buckets_[place++];
  const size_t bucket = first_bucket_ + place;
  const size_t shift = std::max<size_t>(bucket >> kBucketBits, 1) - 1;
  const auto low_ns = static_cast<int64_t>((bucket - (shift << kBucketBits)) << shift);
  const int64_t high_ns = low_ns + ((int64_t{1} << shift) - 1);
  return {std::max(low_ns, min_ns()), std::min(high_ns, max_ns()), rank};
}

}  // namespace wg::analysis
