#include "probe/cuda/device_description.h"

namespace wg::probe::cuda {

void DescribeDevice(Session& session, const nvidia::Driver& driver, int ordinal) {
  using enum nvidia::Attribute;
  const auto get = [&](nvidia::Attribute attribute) { return driver.Get(attribute, ordinal); };
  const wire::Device device{.device = static_cast<uint16_t>(ordinal + 1),
                            .api = wire::Api::kDriver,
                            .memory_bytes = driver.MemoryBytes(ordinal),
                            .compute_major = get(kComputeMajor),
                            .compute_minor = get(kComputeMinor),
                            .sm_count = get(kSmCount),
                            .clock_khz = get(kClockKhz),
                            .memory_clock_khz = get(kMemoryClockKhz),
                            .memory_bus_bits = get(kMemoryBusBits),
                            .l2_bytes = get(kL2Bytes),
                            .warp_size = get(kWarpSize),
                            .threads_per_sm = get(kThreadsPerSm),
                            .threads_per_block = get(kThreadsPerBlock),
                            .registers_per_sm = get(kRegistersPerSm),
                            .registers_per_block = get(kRegistersPerBlock),
                            .shared_bytes_per_sm = get(kSharedBytesPerSm),
                            .shared_bytes_per_block = get(kSharedBytesPerBlock),
                            .shared_bytes_per_block_opt_in = get(kSharedBytesPerBlockOptIn),
                            .reserved_shared_bytes_per_block = get(kReservedSharedBytesPerBlock)};
  const std::string text = driver.Name(ordinal) + '\0' + driver.Uuid(ordinal) + '\0' + "CUDA " +
                           nvidia::CudaVersionText(driver.version());
  session.Definitions()->Write(device, text);
}

}  // namespace wg::probe::cuda
