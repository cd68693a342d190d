#pragma once

#include "model/job/model.h"
#include "model/ranks/rank_times.h"

namespace wg::model {

// Adds the links of the calls that the stretch owns. A sample's pieces are linked each on its own.
void LinkRanks(const RankStretch& stretch, Model& model);
// After the last stretch.
void FinishRankLinks(Model& model);

}  // namespace wg::model
