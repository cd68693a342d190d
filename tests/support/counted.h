// Runs a command under `warpglass counters`, and reads cells of views as a user's script would.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/traced.h"

namespace wg::test {

struct CountRun {
  CountRun(const Command& options, const Command& command, const RunOptions& how);

  TempDir folder;
  std::string path = folder / "run.wg";
  Outcome outcome;
};

class Counted : public CountRun, public Recorded {
 public:
  Counted(const Command& options, const Command& command, const RunOptions& how = {})
      : CountRun(options, command, how), Recorded(path) {}

  // In the order of measuring, for the kernels or ranges whose names hold `part`.
  std::vector<double> Values(std::string_view part, std::string_view metric) const;
};

using Cells = std::map<std::string, std::string>;  // By column.

std::vector<Cells> ViewRows(const std::string& trace, const std::string& view);
// From the first row that has those cells. Throws if none has.
std::string Cell(const std::string& trace, const std::string& view, const Cells& where,
                 const std::string& column);

// A kernel's value in the counters view.
double Shown(const std::string& trace, const std::string& kernel, const std::string& metric);

}  // namespace wg::test
