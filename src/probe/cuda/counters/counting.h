// Exact counters, in the place of the CUDA back end: the range profiler zeroes kernels' times and
// stretches their calls, so no timeline is recorded beside it.
#pragma once

#include "nvidia/cupti.h"
#include "nvidia/driver.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// `subscriber` must have been given OnCountingCallback.
void StartCounting(Session& session, const nvidia::Driver& driver, const nvidia::Cupti& cupti,
                   CUpti_SubscriberHandle subscriber);
void OnCountingCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

}  // namespace wg::probe::cuda
