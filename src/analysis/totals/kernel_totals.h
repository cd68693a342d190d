#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "analysis/model_names.h"
#include "model/work.h"

namespace wg::analysis {

// Totals by name for rows whose texts have no ids. Past a bound on the names' memory, new names
// share one total.
class KernelTotals {
 public:
  struct Total : WorkSum {
    std::string name;
    int64_t waited_ns = 0;                 // Of `total_ns`, for the kernel before it.
    int64_t unfinished = 0;                // Of the untimed ones.
    int64_t first_unfinished_ns = kNever;  // When it was launched.
  };

  KernelTotals() = default;
  // A copy would point into the original.
  KernelTotals(KernelTotals&&) noexcept = default;
  KernelTotals& operator=(KernelTotals&&) = default;

  void Add(const store::KernelRow& row);
  const std::deque<Total>& totals() const { return totals_; }

 private:
  Total& Find(std::string_view name);

  std::deque<Total> totals_;
  tsl::robin_map<std::string_view, Total*> by_name_;
  size_t name_bytes_ = 0;
  // By the address of the text, which mostly repeats: comparing a name is cheaper than hashing it.
  std::array<Total*, 1024> recent_{};
};

}  // namespace wg::analysis
