#pragma once

#include "store/schema.h"

namespace wg::import {

// Works out a kernel's theoretical occupancy and its limit, which other tools do not store. They
// stay null unless the device is NVIDIA's, Maxwell or later, and all that matters is known.
void SetOccupancy(const store::DeviceRow& device, store::KernelRow& kernel);

}  // namespace wg::import
