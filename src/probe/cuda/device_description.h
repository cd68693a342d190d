#pragma once

#include "nvidia/driver.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// Sends the definition of the device with this ordinal.
void DescribeDevice(Session& session, const nvidia::Driver& driver, int ordinal);

}  // namespace wg::probe::cuda
