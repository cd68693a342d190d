// All that is worked out about a run, before any of it is put into words.
#pragma once

#include <array>
#include <cstdint>
#include <future>
#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "model/job/idle_totals.h"
#include "model/job/steps.h"

namespace wg::analysis::explain {

struct Findings {
  explicit Findings(const Selection& selection);

  AdviceContext ContextForAdvice() const;
  // Of the run, and of its stretch from the first task to the last, without the profiler's cost.
  int64_t baseline_ns() const;
  int64_t baseline_span_ns() const { return baseline.span.length_ns(); }
  int64_t profiler_ns() const;
  // How far the unchanged replay's span is from the recorded one, as a share of that.
  double replay_error() const;

  Model model;
  Replayed recorded, replayed, baseline;
  std::future<void> replaying;  // Sets those three, while the steps are found.
  Steps steps;
  const Steps::Loop* loop = nullptr;  // If the verdict is about its steady steps.
  IdleTotals idle;
  std::vector<Idle> before, after;
  std::vector<Advice> advice;
};

struct Verdict {
  std::string_view bound;
  std::string headline;  // One sentence.
  std::string text;      // That and a few more.
  double busy_share = store::kNullReal;
};

Verdict VerdictOf(const Findings& findings);

}  // namespace wg::analysis::explain
