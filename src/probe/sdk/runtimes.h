#pragma once

namespace wg::probe::sdk {

// "CUDA" or "OpenCL" if that has been initialised in this process, else null. It initialises
// neither.
const char* RuntimeInUse();

}  // namespace wg::probe::sdk
