#pragma once

#include <cstdint>

#include "probe/opencl/dispatch.h"
#include "probe/session.h"

namespace wg::probe::opencl {

// The device itself, or the one that it is a part of. Such a handle is never given out again.
cl_device_id RootDevice(cl_device_id device);

// The number of a root device, or 0. The first time that a session asks, it gets the definition.
uint16_t DeviceNumber(Session& session, cl_device_id device);

}  // namespace wg::probe::opencl
