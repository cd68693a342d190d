// The steps of a run that are compared with another run's, and which events belong to them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model_names.h"
#include "model/selection.h"
#include "model/steps/step_rules.h"

namespace wg::analysis {

// The host may run many steps ahead of the GPU, so work belongs to the step that launched it. A
// step has the host's events from its first launch to the next step's first, which is one whole
// pass of the loop wherever its ranges begin. Nothing ends the last step so, and it is left out.
class SteadySteps {
 public:
  // Of the runs before and after. None if a run has too few. Only the filters by time and process
  // apply.
  using Both = std::array<std::optional<SteadySteps>, 2>;
  static Both FindAlike(const Selection& before, const Selection& after);

  int64_t count() const { return std::ssize(durations_ns); }
  // The step, from 0, of a host's event that began then or of work that was launched then. kNull
  // if it is in none.
  int64_t OfHostEvent(int64_t process, int64_t time_ns) const;
  int64_t OfWork(int64_t process, int64_t time_ns) const;

  // These are of the process with most work.
  std::string range;  // Empty if the steps come from the order of the kernels.
  int64_t typical_ns = 0;
  int64_t passes = 1;      // Of the loop that was found, in each of these steps.
  bool is_capped = false;  // Earlier steps were left out, as there were too many.
  std::vector<double> durations_ns;
  std::vector<double> busy_ns;
  std::vector<double> gaps_ns;  // From the end of each to the start of the next.

 private:
  struct Window {
    int64_t launch_ns;
    int64_t next_launch_ns;
    int64_t end_ns;
  };

  static std::optional<SteadySteps> Find(const Selection& selection, model::Nesting nesting);
  static bool TakeOuterLoop(const Selection& fine_run, const Selection& coarse_run,
                            SteadySteps& fine, const SteadySteps& coarse);
  void Join(int64_t passes_in_step);
  int64_t IndexOf(int64_t process, int64_t time_ns, bool is_work) const;

  // As many for each process. One that has no such loop goes by the main process's.
  std::map<int64_t, std::vector<Window>> windows_;
  int64_t main_process_ = 0;
  double launches_ = 0;  // In its mean step.
  int64_t all_steps_ = 0;
};

}  // namespace wg::analysis
