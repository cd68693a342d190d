// A piece of advice is one file in advice/ and one line in the list below. It looks for its pattern
// in the model, and replays the model with the fix made to learn what that is worth.
// The model may be a sample. Savings are then scaled already; scale other sums by Process::weight.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/model_names.h"
#include "model/replay/replay.h"

namespace wg::analysis::explain {

struct Advice {
  std::string_view kind;
  bool on_host = true;
  std::string title;  // Without the place.
  std::string evidence;
  std::string fix;
  int64_t saving_ns = kNull;  // Null if it cannot be predicted.
  Place place;
  bool before_place = false;  // The place is that of the next call.
  int64_t count = kNull;
  // One instance, as an example.
  TimeSpan instance{kNull, kNull};
  int64_t device = kNull;
  int64_t process = kNull;
  int64_t thread = kNull;
  std::string kernel;
};

struct AdviceContext {
  template <class Change>
  int64_t Saving(Change change) const {
    if (baseline.span.empty()) return kNull;
    return baseline.end_ns - Replay(model, ProfilerCost::kTakenOut, std::move(change)).end_ns;
  }
  // If each kernel with a `chosen` name, by its text id, took `factor` times as long.
  int64_t SavingOnKernels(const std::vector<bool>& chosen, double factor) const;

  // Points `advice` at the longest launch of a kernel, and returns how long all of them took.
  int64_t PointAtKernel(std::string_view name, Advice& advice) const;
  std::vector<bool> KernelsNamed(std::string_view name) const;

  const Model& model;
  Replayed baseline;
  TimeSpan steady;  // The steps after warm-up, or all of time.
  // How much was observed of the GPU phase, and of its steady part.
  int64_t span_ns;
  int64_t steady_ns;
  int64_t least_ns;  // A smaller saving is not reported.
  int64_t idle_ns;   // No device was idle for longer, so the host can save no more.
};

using Adviser = void (*)(const AdviceContext&, std::vector<Advice>&);

void AdviseOnSyncs(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnPageableCopies(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnCopyOverlap(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnAllocations(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnTinyLaunches(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnInputPipeline(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnHostWork(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnSmallGrids(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnKernelBounds(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnHotLines(const AdviceContext& context, std::vector<Advice>& all);

// Of two with the same saving, the earlier ranks first.
inline constexpr std::array kAdvisers = {
    AdviseOnAllocations,  AdviseOnPageableCopies, AdviseOnSyncs,    AdviseOnInputPipeline,
    AdviseOnCopyOverlap,  AdviseOnTinyLaunches,   AdviseOnHostWork, AdviseOnSmallGrids,
    AdviseOnKernelBounds, AdviseOnHotLines,
};

// The advice that saves enough, best first.
std::vector<Advice> Advise(const AdviceContext& context);

}  // namespace wg::analysis::explain
