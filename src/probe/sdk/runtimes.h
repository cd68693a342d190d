#pragma once

namespace wg::probe::sdk {

// Whether that runtime has been initialised in this process. Asking initialises neither.
bool IsCudaInUse();
bool IsOpenClInUse();

}  // namespace wg::probe::sdk
