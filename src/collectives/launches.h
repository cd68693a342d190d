// Ties the rows of `collectives` to the kernels that carry them. NCCL launches a kernel within the
// call, or within the end of the call's group, so times tell which. For a graph's node that is the
// time of its capture.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "collectives/traffic.h"
#include "store/schema.h"

namespace wg::collectives {

// A row of `collectives`.
struct HostCall {
  int64_t start_ns;
  int64_t end_ns;  // The greatest time, if it never returned.
  int64_t thread;
  int64_t bytes;
  int64_t part_bytes;
  int64_t sequence;
  int64_t peer;
  int64_t stack;
  uint32_t communicator;  // A text id.
  Operation operation;
};

struct Launch {
  int64_t time_ns;
  int64_t thread;
  uint32_t call;  // Into Traffic::calls.
  bool of_messages;
  std::span<const HostCall> carries;
};

// For one process. It sorts both, and sets `carries`. Returns the calls that never returned and
// launched nothing.
std::vector<std::span<const HostCall>> TieLaunches(std::vector<HostCall>& calls,
                                                   std::vector<Launch>& launches);

}  // namespace wg::collectives
