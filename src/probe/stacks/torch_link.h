#pragma once

#include "probe/session.h"

namespace wg::probe::stacks {

// Has PyTorch report its operators and record_function ranges, now or once it is loaded.
void ObserveTorch(Session& session);

}  // namespace wg::probe::stacks
