#pragma once

#include "probe/session.h"

namespace wg::probe::cuda {

// For a session that begins after cuInit, which is the only time at which the driver calls us.
void AttachToRunningDriver(Session& session);

}  // namespace wg::probe::cuda
