// CUPTI names threads by the low half of their pthread_t. It can use the system's ids instead, but
// would then find them inside the program's launches. Here that is left to the probe's own thread.
#pragma once

#include <cstdint>

namespace wg::probe {

void RememberThisThread(uint64_t ticks);
// The system's id of the thread that had that name at that time, or 0 if it is not known.
uint32_t SystemThreadId(uint32_t pthread_id, uint64_t ticks);

}  // namespace wg::probe
