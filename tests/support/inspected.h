// Runs `warpglass inspect`, and reads its views as a user's script would.
#pragma once

#include <string>
#include <vector>

#include "support/counted.h"

namespace wg::test {

struct InspectRun {
  InspectRun(const Command& options, const Command& command, const RunOptions& how);

  TempDir folder;
  std::string path = folder / "run.wg";
  Outcome outcome;
};

class Inspected : public InspectRun, public Recorded {
 public:
  Inspected(const Command& options, const Command& command, const RunOptions& how = {})
      : InspectRun(options, command, how), Recorded(path) {}

  // The view's rows for the kernel of that name, without its parameters.
  std::vector<Cells> Rows(const std::string& view, const std::string& kernel) const;
  // The first of them. Throws if there is none.
  Cells Top(const std::string& view, const std::string& kernel) const {
    return Rows(view, kernel).at(0);
  }
};

// What must hold of tests/inspect/programs/faults.cu on an H100 or H200, live or replayed: with the
// groups `known` and `faults`; and with `steps`, of which the launches 2, 12 and 22 were chosen.
void ExpectKnownAnswers(const Inspected& run);
void ExpectPlantedFaults(const Inspected& run);
void ExpectChosenSteps(const Inspected& run);
// `counted` is the path of a trace with the exact cycles of those first two groups.
void ExpectCyclesOf(const std::string& counted, const Inspected& run);
// Of jit.py beside it.
void ExpectJitLines(const Inspected& run);

}  // namespace wg::test
