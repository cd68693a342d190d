#include "probe/cuda/peer_copies.h"

#include <array>

namespace wg::probe::cuda {

bool MayBeOnAnotherGpu(const DriverCalls& driver, CUdeviceptr address) {
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0, is_managed = 0;
  CUdevice owner = 0, own = 0;
  std::array<void*, 3> answers{&type, &is_managed, &owner};
  if (driver.get_pointer_attributes(asked.size(), asked.data(), answers.data(), address) !=
          CUDA_SUCCESS ||
      driver.get_device(&own) != CUDA_SUCCESS) {
    return true;
  }
  return is_managed != 0 || (type == CU_MEMORYTYPE_DEVICE && owner != own);
}

}  // namespace wg::probe::cuda
