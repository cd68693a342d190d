#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/numbers.h"

namespace wg::model {

// Quantiles of a few thousand values, taken evenly from any number.
class Quantiles {
 public:
  void Add(int64_t value) {
    if (--skip_ > 0) return;
    skip_ = stride_;
    values_.push_back(value);
    if (values_.size() < kMost) return;
    // An odd factor, since programs repeat themselves in powers of two.
    for (size_t i = 0; i < kMost / 3; ++i) values_[i] = values_[3 * i];
    values_.resize(kMost / 3);
    stride_ = 3 * stride_ + 2;
  }

  int64_t Percentile(size_t percent, int64_t if_empty) {
    if (values_.empty()) return if_empty;
    const auto nth = values_.begin() + static_cast<int64_t>((values_.size() - 1) * percent / 100);
    std::ranges::nth_element(values_, nth);
    return *nth;
  }
  int64_t Median(int64_t if_empty) { return Percentile(50, if_empty); }
  int64_t Average(int64_t if_empty) const {
    WideSum sum = 0;
    for (const int64_t value : values_) sum += value;
    return values_.empty() ? if_empty : Clamped(sum / std::ssize(values_));
  }

 private:
  static constexpr size_t kMost = 6000;

  std::vector<int64_t> values_;
  int64_t stride_ = 1;
  int64_t skip_ = 1;
};

}  // namespace wg::model
