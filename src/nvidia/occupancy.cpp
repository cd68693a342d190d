#include "nvidia/occupancy.h"

#ifdef WARPGLASS_CUDA
#include <cuda_occupancy.h>

#include <algorithm>
#endif

namespace wg::nvidia {

SmLimits UsualLimits(uint32_t major, uint32_t minor, uint32_t threads_per_sm,
                     uint32_t shared_bytes_per_sm) {
  return {.compute_major = major,
          .compute_minor = minor,
          .sm_count = 1,
          .warp_size = 32,
          .threads_per_sm = threads_per_sm,
          .threads_per_block = 1024,
          .registers_per_sm = 65'536,
          .registers_per_block = 65'536,
          .shared_bytes_per_sm = shared_bytes_per_sm,
          .shared_bytes_per_block = 48 << 10,
          .shared_bytes_per_block_opt_in = shared_bytes_per_sm,
          .reserved_shared_bytes_per_block = major >= 8 ? 1024U : 0U};
}

#ifdef WARPGLASS_CUDA

std::optional<Occupancy> TheoreticalOccupancy(const SmLimits& limits, const BlockNeeds& needs) {
  // The calculator works in ints and does not guard against overflow.
  if (limits.warp_size != 32 || needs.threads == 0 || needs.threads > 4096 ||
      needs.registers_per_thread > 1024 ||
      std::max({limits.threads_per_sm, limits.registers_per_sm, limits.registers_per_block,
                limits.shared_bytes_per_sm, limits.reserved_shared_bytes_per_block,
                needs.static_shared_bytes, needs.dynamic_shared_bytes}) > 1 << 23) {
    return std::nullopt;
  }
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(limits.compute_major);
  device.computeMinor = static_cast<int>(limits.compute_minor);
  device.numSms = static_cast<int>(limits.sm_count);
  device.warpSize = static_cast<int>(limits.warp_size);
  device.maxThreadsPerMultiprocessor = static_cast<int>(limits.threads_per_sm);
  device.maxThreadsPerBlock = static_cast<int>(limits.threads_per_block);
  device.regsPerMultiprocessor = static_cast<int>(limits.registers_per_sm);
  device.regsPerBlock = static_cast<int>(limits.registers_per_block);
  device.sharedMemPerMultiprocessor = limits.shared_bytes_per_sm;
  device.sharedMemPerBlock = limits.shared_bytes_per_block;
  device.sharedMemPerBlockOptin = limits.shared_bytes_per_block_opt_in;
  device.reservedSharedMemPerBlock = limits.reserved_shared_bytes_per_block;

  // The kernel did launch, so it was allowed its threads and its dynamic shared memory.
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = device.maxThreadsPerBlock;
  function.numRegs = static_cast<int>(needs.registers_per_thread);
  function.sharedSizeBytes = needs.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = needs.dynamic_shared_bytes;
  function.numBlockBarriers = needs.barriers;

  cudaOccDeviceState state;
  state.cacheConfig = static_cast<cudaOccCacheConfig>(needs.cache_preference & 3);
  state.carveoutConfig = needs.carveout_percent;

  const int threads = static_cast<int>(needs.threads);
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, threads,
                                              needs.dynamic_shared_bytes) != CUDA_OCC_SUCCESS ||
      result.activeBlocksPerMultiprocessor <= 0) {
    return std::nullopt;
  }
  const int warps_per_block = (threads + 31) / 32;
  const auto share_of = [&](double blocks) {
    return blocks * warps_per_block * 32 / limits.threads_per_sm;
  };
  const double share = share_of(result.activeBlocksPerMultiprocessor);
  if (needs.cluster_blocks > 0) {
    // A cluster needs its multiprocessors in one group, whose sizes only the driver knows.
    if (needs.resident_clusters == 0 || limits.sm_count == 0) return std::nullopt;
    const double of_clusters = share_of(static_cast<double>(needs.cluster_blocks) *
                                        needs.resident_clusters / limits.sm_count);
    if (of_clusters < share) return Occupancy{of_clusters, "clusters"};
  }
  // Where warps are among the limits, freeing registers or shared memory would gain nothing.
  const unsigned factors = result.limitingFactors;
  return Occupancy{share, (factors & OCC_LIMIT_WARPS) != 0                      ? "warps"
                          : (factors & OCC_LIMIT_REGISTERS) != 0                ? "registers"
                          : (factors & OCC_LIMIT_SHARED_MEMORY) != 0            ? "shared memory"
                          : result.blockLimitBarriers < result.blockLimitBlocks ? "barriers"
                                                                                : "blocks"};
}

#else

std::optional<Occupancy> TheoreticalOccupancy(const SmLimits&, const BlockNeeds&) {
  return std::nullopt;
}

#endif

}  // namespace wg::nvidia
