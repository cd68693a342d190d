// Finds the slow steps of a running job, from one stretch of its trace after another. A step, its
// kind and its usual time are those of model/steps, so the views of a stretch agree with what is
// found in it. The stretches overlap, and each stall is found once.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/stalls/stall_words.h"
#include "model/steps/steps.h"

namespace wg::analysis {

// One stall. It may have slowed a step in each of several processes.
struct SlowStep {
  model::TimeSpan span;
  int64_t lost_ns;  // Beyond the usual time; so far, if it has not ended.
  StallWords words;
};

class SlowStepFinder {
 public:
  // Less than this is the jitter of any host, and too short for a CPU sample to tell its cause.
  static constexpr int64_t kLeastLostNs = 5'000'000;

  // A step that is still running counts once it has lasted `overdue_ns`.
  explicit SlowStepFinder(double factor, int64_t overdue_ns = model::kNever)
      : factor_(factor), overdue_ns_(overdue_ns) {}

  // Those that are new, in order of time. `stretch` holds all of `span`, which ends later than the
  // one before it. Near its end some steps are left for the next stretch, unless it `is_last`.
  std::vector<SlowStep> Find(const store::Trace& stretch, model::TimeSpan span, bool is_last);

  // The longest of the usual times in the last stretch that had steps.
  int64_t usual_ns() const { return usual_ns_; }
  // Whether any step came after enough others to be judged.
  bool has_judged() const { return has_judged_; }
  // Steps that were slow by the factor, but lost less than kLeastLostNs.
  int64_t slight_steps() const { return slight_steps_; }
  // Those that came at fixed distances in a loop with no ranges, which may be no steps at all.
  int64_t regular_steps() const { return regular_steps_; }

 private:
  using Loop = model::Steps::Loop;

  // What earlier stretches showed of one process.
  struct LoopHistory {
    int64_t launches = 0;                 // Of a usual step. It tells one loop from the next.
    int64_t settled_ns = -model::kNever;  // Steps that had ended by then have been judged.
    int64_t age_ns = 0;                   // The time of the loop's usual steps until then.
    // The program's waits for the recorder in all: now, and in the two stretches before.
    std::array<int64_t, 3> waited_ns{};
  };

  bool ExceedsFactor(const Loop& loop, size_t index, int64_t duration_ns) const;
  std::vector<size_t> Candidates(const model::Job& job, const Loop& loop, model::TimeSpan span,
                                 bool is_last);
  bool IsProfilersDoing(const Loop& loop, size_t index) const;
  void FindOverdue(const model::Job& job, const model::Steps& steps, model::TimeSpan span,
                   std::vector<SlowStep>& found);
  bool IsKnown(model::TimeSpan span) const;

  double factor_;
  int64_t overdue_ns_;
  std::map<int64_t, LoopHistory> histories_;  // By process.
  std::multimap<int64_t, int64_t> known_;     // The stalls that were found: starts, by their ends.
  int64_t usual_ns_ = 0;
  bool has_judged_ = false;
  int64_t slight_steps_ = 0;
  int64_t regular_steps_ = 0;
};

}  // namespace wg::analysis
