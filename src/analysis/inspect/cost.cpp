#include "analysis/inspect/cost.h"

#include <algorithm>
#include <cmath>

namespace wg::analysis {
namespace {

// From these multiples of the ideal on, the pattern of the accesses takes the blame.
constexpr double kConflictRatio = 1.5, kScatteredRatio = 2;

bool AccessesMemory(const InspectedInstruction& it) {
  if (it.row.category == "synchronization" || it.row.category == "constant") return false;
  return !it.row.memory.empty() || it.sectors > 0 || it.wavefronts > 0;
}

bool WaitsForMemory(const InspectedInstruction& it, std::string_view reason) {
  if (reason == "long_scoreboard" || reason == "lg_throttle" || reason == "tex_throttle" ||
      reason == "drain") {
    return it.row.category != "synchronization";  // Such as the wait at an asynchronous barrier.
  }
  return AccessesMemory(it) && (reason == "short_scoreboard" || reason == "mio_throttle");
}

MemoryWait KindOfWait(const InspectedInstruction& it) {
  // Without a disassembly: only local memory has sectors and no ideal.
  if (it.row.memory == "local" ||
      (it.row.text.empty() && it.sectors > 0 && it.ideal_sectors == 0)) {
    return MemoryWait::kLocal;
  }
  if (it.row.category == "atomic") return MemoryWait::kAtomic;
  if (it.ideal_wavefronts > 0 && it.wavefronts >= kConflictRatio * it.ideal_wavefronts) {
    return MemoryWait::kConflict;
  }
  if (it.chases_pointers) return MemoryWait::kChase;
  if (it.ideal_sectors > 0 && it.sectors >= kScatteredRatio * it.ideal_sectors) {
    return MemoryWait::kScattered;
  }
  const bool shared = it.row.memory == "shared" || (it.wavefronts > 0 && it.sectors == 0);
  return shared ? MemoryWait::kShared : MemoryWait::kPlain;
}

}  // namespace

void Cost::Add(const InspectedInstruction& instruction) {
  double samples = 0;
  for (const auto& [reason, count] : instruction.stalls) {
    stalls_[reason] += count;
    samples += count;
    if (!WaitsForMemory(instruction, reason)) continue;
    memory_samples_ += count;
    waits_[static_cast<size_t>(KindOfWait(instruction))] += count;
  }
  samples_ += samples;
  if (const std::pair cost(samples, instruction.executions);
      costliest_ == nullptr || cost > costliest_cost_) {
    costliest_ = &instruction;
    costliest_cost_ = cost;
  }
  const std::string_view category = instruction.row.category.view;
  if (!category.empty() && instruction.executions > 0) mix_[category] += instruction.executions;
  executions_ += instruction.executions;
  most_executions_ = std::max(most_executions_, instruction.executions);
  threads_ += instruction.threads;
  // A branch that is not taken has a false predicate, and yet has done its work.
  if (!category.empty() && category != "control" && category != "uniform") {
    working_executions_ += instruction.executions;
    working_threads_ += instruction.enabled_threads;
  }
  if (AccessesMemory(instruction)) {
    memory_executions_ += instruction.executions;
  }
  sectors_ += instruction.sectors;
  ideal_sectors_ += instruction.ideal_sectors;
  if (instruction.ideal_sectors > 0) comparable_sectors_ += instruction.sectors;
  wavefronts_ += instruction.wavefronts;
  ideal_wavefronts_ += instruction.ideal_wavefronts;
}

double Cost::share() const {
  const bool by_counts =
      kernel_->samples <= 0 || (kernel_->mode == "instcount" && kernel_->executions > 0);
  return by_counts ? executions_ / kernel_->executions
                   : samples_ / static_cast<double>(kernel_->samples);
}

double Cost::weight() const {
  const double weight = kernel_->mode == "memlatency" ? memory_samples_ : share();
  return std::isnan(weight) ? 0 : weight;
}

int64_t Cost::samples() const { return kernel_->samples == kNull ? kNull : Whole(samples_); }

Value Cost::few_samples() const {
  return kernel_->samples == kNull ? Value() : Value(samples() < kFewSamples);
}

double Cost::share_of(MemoryWait wait) const {
  return waits_[static_cast<size_t>(wait)] / samples_;
}

double Cost::wait_cycles() const {
  if (memory_executions_ == 0 || kernel_->samples <= 0) return store::kNullReal;
  return memory_samples_ / static_cast<double>(kernel_->samples) * kernel_->warp_cycles /
         memory_executions_;
}

double Cost::executions_per_warp() const {
  const double warps = kernel_->instructions.empty() ? 0 : kernel_->instructions[0].executions;
  return warps > 0 ? most_executions_ / warps : store::kNullReal;
}

double Cost::ThreadsAtEntry() const {
  if (kernel_->instructions.empty()) return store::kNullReal;
  return kernel_->instructions[0].threads / kernel_->instructions[0].executions;
}

double Cost::divergence() const { return std::max(1 - active_threads() / ThreadsAtEntry(), 0.0); }

double Cost::idle_threads() const {
  return std::fmax(divergence(), 1 - working_threads_ / working_executions_ / ThreadsAtEntry());
}

double Cost::bank_conflict_ratio() const {
  return ideal_wavefronts_ > 0 ? wavefronts_ / ideal_wavefronts_ : store::kNullReal;
}

double Cost::CyclesOf(double samples) const {
  if (kernel_->samples <= 0) return store::kNullReal;
  return kernel_->cycles * samples / static_cast<double>(kernel_->samples);
}

double Cost::IfCounted(double count) const {
  return kernel_->counted_launches > 0 ? count : store::kNullReal;
}

Cost CostOf(const InspectedKernel& kernel) {
  Cost cost(kernel);
  for (const InspectedInstruction& instruction : kernel.instructions) cost.Add(instruction);
  return cost;
}

int64_t Whole(double figure) {
  constexpr double kLargest = 9e18;
  return std::abs(figure) < kLargest ? std::llround(figure) : kNull;
}

}  // namespace wg::analysis
