// The collectives at which a job stood still, and those on which its ranks disagree.
#pragma once

#include <cstdint>
#include <vector>

#include "model/call_stacks.h"
#include "model/ranks/rank_times.h"

namespace wg::model {

struct Hang {
  std::vector<uint32_t> entered;  // Calls, the earliest first.
  std::vector<uint32_t> absent;   // Members in the trace that never entered.
  int64_t without_file = 0;       // How many more its communicator has, of which nothing is known.
  TimeSpan span;                  // In which nothing moved on the rank that entered first.
};

// At most one for each communicator. One whose absent ranks are not themselves held up by another
// comes first.
std::vector<Hang> FindHangs(const store::Trace& trace, const RankStretch& stretch);

struct Disagreement {
  std::vector<uint32_t> usual, deviant;  // Calls.
  // The deviant ranks made the call that usually comes next, so they left this one out.
  bool skipped = false;
  bool is_sure = true;  // Which side is the deviant one.
};

// The first of each communicator, the earliest first.
std::vector<Disagreement> FindDisagreements(const collectives::Traffic& traffic);

// The user's line of a call. A repeated call has that of the earlier ones, if they agree. Else
// nullptr.
const StackFrame* LineOf(const collectives::Traffic& traffic, const collectives::Call& call,
                         const CallStacks& stacks);

}  // namespace wg::model
