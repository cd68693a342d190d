// A model that stands for a job too large to replay. The job is divided into blocks of whole steps,
// and those are taken that hold one of some evenly spread moments. So a block's chance is its share
// of the time, a long stall is neither missed nor overrated, and each block stands for a known
// time.
#pragma once

#include <cstdint>

#include "model/job/job.h"
#include "model/steps/steps.h"

namespace wg::model {

struct Sample {
  Model model;  // With a Process for each process in each block; see Model::pieces.
  int64_t events = 0;
  int64_t steps = 0;  // Of `loop`. 0 if the blocks do not follow its steps.
};

// `span` is from the job's first task to its last. `loop` may be nullptr.
Sample SampleOf(Job& job, TimeSpan span, const Steps::Loop* loop);

}  // namespace wg::model
