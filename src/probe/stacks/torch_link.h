#pragma once

#include "probe/session.h"

namespace wg::probe::stacks {

// Has PyTorch report its record_function ranges, now or once it is loaded; with --torch, also its
// operators, and with --memory its tensors.
void ObserveTorch(Session& session);
void StopObservingTorch();

// For detail windows.
void ReportOperators(bool on);

}  // namespace wg::probe::stacks
