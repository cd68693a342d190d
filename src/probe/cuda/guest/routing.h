// Lets a profiler of the program's own, the guest, use CUPTI as if the probe were not there.
//
// CUPTI serves one client. Worse, only one copy of it ever works in a process: a second is refused
// even after the first has been finalised, and Triton brings one of its own. So the first copy that
// either side asks for becomes the shared one, and all of the guest's calls are routed to it. Those
// that would clash with the probe's are answered by guest/callbacks.h and guest/activity.h.
#pragma once

#include "nvidia/cupti.h"

namespace wg::probe::cuda::guest {

// Null until the guest or the probe has chosen one.
const nvidia::Cupti* SharedCupti();
// Whether the guest was built for another copy, whose numbers may differ a little.
bool BroughtOtherCupti();

// The probe has subscribed to `cupti`. Returns the copy of it through which the probe is to call.
nvidia::Cupti Share(const nvidia::Cupti& cupti);

// For libraries that the loader bound to CUPTI before the probe came, as it does PyTorch's.
void RouteBoundCalls();

// Whether the executable has CUPTI linked into it, where its calls cannot be routed.
bool HasStaticCupti();

}  // namespace wg::probe::cuda::guest
