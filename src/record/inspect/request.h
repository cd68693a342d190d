#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/launch_choice.h"

namespace wg::record {

// What the user asks of `warpglass inspect`.
struct InspectRequest {
  // Whether launches are chosen by their numbers. Else sampling covers the whole run.
  bool by_number() const;

  std::string mode;                         // Empty for all three.
  std::vector<wire::LaunchChoice> choices;  // With none, any kernel may be among the hottest.
  uint64_t most_kernels = 10;
  uint64_t most_launches = 10;  // Of one kernel, measured one by one.
  uint32_t sample_interval_log2 = 0;
  bool with_source = true;
  std::vector<std::string> source_folders;
};

}  // namespace wg::record
