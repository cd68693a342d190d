#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/wildcard.h"
#include "store/cell.h"

namespace wg::model {

// Some of these bits.
using FilterKinds = unsigned;
inline constexpr FilterKinds kByTime = 1;
inline constexpr FilterKinds kByProcess = 2;
inline constexpr FilterKinds kByDevice = 4;
inline constexpr FilterKinds kByStream = 8;
inline constexpr FilterKinds kByKernel = 16;
inline constexpr FilterKinds kByRange = 32;
inline constexpr FilterKinds kByAnything = 63;

// Which events to look at. An event must pass every list that is not empty, by any one entry.
struct Filter {
  // Events that overlap [from_ns, to_ns), counted from the start of the trace.
  int64_t from_ns = store::kNull;
  int64_t to_ns = store::kNull;
  std::vector<int64_t> processes;  // By the trace's number.
  std::vector<int64_t> pids;
  std::vector<int64_t> ranks;
  std::vector<int64_t> devices;
  std::vector<int64_t> streams;
  // In both, * stands for any text, unless the entry is a whole name of the trace as it stands.
  std::vector<std::string> kernels;  // Part of a name. Leaves out all other work on a device.
  std::vector<std::string> ranges;   // A whole name. Keeps what is launched or begun inside.
  // These choose the launches of a row of the view `kernels-by-range`, and hold on top of `ranges`.
  std::string in_range;  // Exactly this name.
  bool in_no_range = false;

  FilterKinds kinds() const;
};

// "time, device or stream"
std::string Describe(FilterKinds kinds);

using wildcard::Matches;

}  // namespace wg::model
