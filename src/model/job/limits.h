#pragma once

#include <cstdint>

namespace wg::model {

// These bound the memory of job.h. An event takes about 45 bytes in a model.
struct ModelLimits {
  int64_t whole_events = 12'000'000;  // A job with no more is one model.
  int64_t stretch_events = 1'000'000;
  int64_t margin_events = 32'000;  // Around all that a stretch needs.
  // How far a model may reach beyond its stretch. The rest of a longer gap has no known cause.
  int64_t reach_stretches = 4;
  // Typical times come from the first so many events, and the kind of steps from pieces this large.
  int64_t survey_events = 1'000'000;
  int64_t sample_events = 6'000'000;       // What `explain` replays of a job that is not whole.
  int64_t step_bytes = int64_t{32} << 20;  // Further steps are kept in a temporary file.
};

}  // namespace wg::model
