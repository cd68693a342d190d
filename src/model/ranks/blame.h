#pragma once

#include "model/ranks/rank_times.h"

namespace wg::model {

// A rank may come last only because it waited for a third. If it waited longer than the rank that
// now waits for it, since the two last met, the difference is passed on to whoever held it up most.
// The costs must have their exposed times.
void PassOnBlame(RankStretch& stretch);

}  // namespace wg::model
