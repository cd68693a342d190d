// Finds the kernels and MPI calls that communicate, and gives each kernel what the table
// `collectives` says of the call that launched it.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "collectives/traffic.h"
#include "store/trace.h"

namespace wg::collectives {

// Whether it has rows of `collectives`, or any name that a communicating kernel could have.
bool MayCommunicate(const store::Trace& trace);

// The traces must outlive its result.
class Reader {
 public:
  struct Options {
    // Only the calls that are under way at some time between these.
    int64_t from_ns = -store::kMaxTimeNs;
    int64_t to_ns = store::kMaxTimeNs;
    size_t most_calls = SIZE_MAX;
    int64_t shift_ns = 0;    // Added to all times.
    uint32_t clock = kNone;  // For all its members. Otherwise each host has one.
  };

  void Add(const store::Trace& trace, const Options& options);
  Traffic Finish();

 private:
  friend class TraceReader;

  Traffic traffic_;
  uint32_t sources_ = 0;
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> communicators_;
  std::vector<int64_t> ranks_;
  int64_t world_size_ = 0;
};

}  // namespace wg::collectives
