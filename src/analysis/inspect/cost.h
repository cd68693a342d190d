// The cost of some of a kernel's instructions: one, a line's, a block's or all.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>

#include "analysis/inspect/kernel.h"
#include "analysis/table/table.h"

namespace wg::analysis {

// Fewer samples than this are uncertain by over a tenth.
inline constexpr int64_t kFewSamples = 100;

// What a wait for memory is put down to.
enum class MemoryWait : uint8_t { kLocal, kAtomic, kConflict, kChase, kScattered, kShared, kPlain };

// Its figures are those of one launch; NaN or null where they were not measured.
class Cost {
 public:
  // `kernel` must outlive it.
  explicit Cost(const InspectedKernel& kernel) : kernel_(&kernel) {}

  void Add(const InspectedInstruction& instruction);

  // The one with the most samples, or executions. Null if there is none.
  const InspectedInstruction* costliest() const { return costliest_; }

  // Of the kernel's samples; with none, or in the mode instcount, of its instructions.
  double share() const;
  // By which the kernel's mode ranks.
  double weight() const;
  int64_t samples() const;
  // Null for a kernel that was not sampled.
  Value few_samples() const;
  double cycles() const { return CyclesOf(samples_); }
  double memory_cycles() const { return CyclesOf(memory_samples_); }
  double memory_share() const { return memory_samples_ / samples_; }
  double share_of(MemoryWait wait) const;
  // How long a warp waits for memory at each execution of a memory instruction.
  double wait_cycles() const;

  double instructions() const { return IfCounted(executions_); }
  // Of the one that runs most often.
  double executions() const { return IfCounted(most_executions_); }
  double executions_per_warp() const;
  double active_threads() const { return threads_ / executions_; }
  // The share of the threads that a warp began with which are not there.
  double divergence() const;
  // Likewise, but a thread whose predicate is false counts as not there.
  double idle_threads() const;
  double sectors() const { return sectors_ > 0 ? sectors_ : store::kNullReal; }
  double ideal_sectors() const { return ideal_sectors_ > 0 ? ideal_sectors_ : store::kNullReal; }
  double sectors_ratio() const { return comparable_sectors_ / ideal_sectors(); }
  double bank_conflict_ratio() const;

  const std::map<std::string_view, double>& stalls() const { return stalls_; }
  // Warp instructions by category.
  const std::map<std::string_view, double>& mix() const { return mix_; }

 private:
  double CyclesOf(double samples) const;
  double IfCounted(double count) const;
  double ThreadsAtEntry() const;

  const InspectedKernel* kernel_;
  const InspectedInstruction* costliest_ = nullptr;
  std::pair<double, double> costliest_cost_;
  std::map<std::string_view, double> stalls_, mix_;
  std::array<double, static_cast<size_t>(MemoryWait::kPlain) + 1> waits_{};
  double samples_ = 0, memory_samples_ = 0;
  double executions_ = 0, memory_executions_ = 0, most_executions_ = 0, threads_ = 0;
  double working_executions_ = 0, working_threads_ = 0;
  double sectors_ = 0, comparable_sectors_ = 0, ideal_sectors_ = 0;
  double wavefronts_ = 0, ideal_wavefronts_ = 0;
};

// Of all its instructions.
Cost CostOf(const InspectedKernel& kernel);

// Rounded; null for NaN.
int64_t Whole(double figure);

}  // namespace wg::analysis
