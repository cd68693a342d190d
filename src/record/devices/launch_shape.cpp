#include "record/devices/launch_shape.h"

#include <algorithm>

namespace wg::record {
namespace {

constexpr size_t kMaxOccupancies = 16'384;

nvidia::SmLimits LimitsOf(const wire::Device& device) {
  return {device.compute_major,
          device.compute_minor,
          device.sm_count,
          device.warp_size,
          device.threads_per_sm,
          device.threads_per_block,
          device.registers_per_sm,
          device.registers_per_block,
          device.shared_bytes_per_sm,
          device.shared_bytes_per_block,
          device.shared_bytes_per_block_opt_in,
          device.reserved_shared_bytes_per_block};
}

}  // namespace

void LaunchShapes::Describe(const wire::Kernel& kernel, store::KernelRow& row) {
  if (kernel.work.graph != 0) row.graph_node = kernel.graph_node;
  row.grid_x = NullIfZero(kernel.grid[0]);
  row.grid_y = NullIfZero(kernel.grid[1]);
  row.grid_z = NullIfZero(kernel.grid[2]);
  row.block_x = NullIfZero(kernel.block[0]);
  row.block_y = NullIfZero(kernel.block[1]);
  row.block_z = NullIfZero(kernel.block[2]);
  row.cluster_x = NullIfZero(kernel.cluster[0]);
  row.cluster_y = NullIfZero(kernel.cluster[1]);
  row.cluster_z = NullIfZero(kernel.cluster[2]);
  if (scope_.BackEndOf(kernel.work.api).reports_resources == 0) {
    // Such a back end, as OpenCL is, gives no registers, and memory only if it likes.
    row.work_items = static_cast<int64_t>(kernel.work_items);
    row.static_shared_bytes = NullIfZero(kernel.static_shared_bytes);
    row.local_bytes = NullIfZero(kernel.local_bytes);
    return;
  }
  row.registers = kernel.registers;
  row.static_shared_bytes = kernel.static_shared_bytes;
  row.dynamic_shared_bytes = kernel.dynamic_shared_bytes;
  row.local_bytes = kernel.local_bytes;

  const ProcessScope::Device* device = scope_.FindDevice(kernel.work.device);
  if (device == nullptr) return;
  const nvidia::BlockNeeds needs{
      .threads = uint64_t{kernel.block[0]} * kernel.block[1] * kernel.block[2],
      .registers_per_thread = kernel.registers,
      .static_shared_bytes = kernel.static_shared_bytes,
      .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
      .carveout_percent = kernel.has_carveout != 0 ? kernel.carveout_percent : -1,
      .cache_preference = kernel.cache_preference,
      .barriers = std::max<int>(kernel.barriers, 1),
      .cluster_blocks = uint64_t{kernel.cluster[0]} * kernel.cluster[1] * kernel.cluster[2],
      .resident_clusters = kernel.resident_clusters};
  if (occupancies_.size() > kMaxOccupancies) occupancies_.clear();
  const auto [known, is_new] = occupancies_.try_emplace({kernel.work.device, needs});
  if (is_new) known->second = nvidia::TheoreticalOccupancy(LimitsOf(device->facts), needs);
  if (known->second && (kernel.barriers_are_a_bound == 0 || known->second->limit != "barriers")) {
    row.occupancy = known->second->share;
    row.occupancy_limit = known->second->limit;
  }
}

}  // namespace wg::record
