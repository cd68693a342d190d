// Finds the ranks that need longer than their peers to get from one collective to the next. The
// rank that comes last may only have waited for another, so arrivals alone would not tell.
#pragma once

#include <cstdint>
#include <vector>

#include "model/ranks/own_time.h"
#include "model/replay/focus.h"

namespace wg::model {

struct LateRank {
  // A leg of it, and the same leg of the peer that needed the usual time.
  struct Comparison {
    Leg own, usual;
  };

  int64_t process;  // Its number.
  bool on_host;     // Else its GPU needs the extra time.
  double excess_ns = 0;
  std::vector<Comparison> legs;  // In order. All its legs, unless the excess lies in a few.
};

struct LatenessLimits {
  int64_t least_in_leg_ns;  // For one leg to stand out.
  int64_t least_in_all_ns;  // For a rank that is a little slower all the time.
};

// Of the steps in focus. A rank may come twice: for its host, and for its GPU.
std::vector<LateRank> FindLateRanks(const Model& model, const OwnTimes& times, const Focus& focus,
                                    LatenessLimits limits);

}  // namespace wg::model
