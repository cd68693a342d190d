#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::nvidia {

struct SmLimits {
  uint32_t compute_major, compute_minor, sm_count, warp_size;
  uint32_t threads_per_sm, threads_per_block;
  uint32_t registers_per_sm, registers_per_block;
  uint32_t shared_bytes_per_sm, shared_bytes_per_block, shared_bytes_per_block_opt_in;
  uint32_t reserved_shared_bytes_per_block;
};

// For a device of which only these are known. The rest has been the same since Maxwell.
SmLimits UsualLimits(uint32_t major, uint32_t minor, uint32_t threads_per_sm,
                     uint32_t shared_bytes_per_sm);

struct BlockNeeds {
  uint64_t threads = 0;
  uint32_t registers_per_thread = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t dynamic_shared_bytes = 0;
  int carveout_percent = -1;  // -1 leaves it to the driver.
  int cache_preference = 0;   // A CUfunc_cache.
  int barriers = 1;
  uint64_t cluster_blocks = 0;     // 0 if it is not launched in clusters.
  uint32_t resident_clusters = 0;  // The most that fit on the device at once, as the driver says.

  auto operator<=>(const BlockNeeds&) const = default;
};

struct Occupancy {
  double share;  // Of the multiprocessor's warps.
  std::string_view limit;
};

// Nothing for a device that the toolkit of this build does not know, in a build with no toolkit, or
// for clusters of which the driver has not said how many fit.
std::optional<Occupancy> TheoreticalOccupancy(const SmLimits& limits, const BlockNeeds& needs);

}  // namespace wg::nvidia
