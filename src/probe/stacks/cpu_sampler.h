// Samples what the program's threads do, from a thread of its own. It sends them no signal and
// stops none, so no system call of theirs is ever interrupted.
#pragma once

#include <cstdint>

#include "probe/session.h"
#include "probe/stacks/python.h"

namespace wg::probe::stacks {

// `python` may be null. Native frames are read only if `follows_unloading`.
void StartCpuSampler(Session& session, const Python* python, bool follows_unloading);

// The main thread and Python's are sampled running or blocked, and so is one that is named here.
// The others, such as the idle workers of a pool, only while they run.
void SampleWhenBlocked(uint32_t thread);

}  // namespace wg::probe::stacks
