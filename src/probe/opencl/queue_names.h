#pragma once

#include <string_view>

namespace wg::probe::opencl {

// For NVTX, which then needs no OpenCL header.
void NameQueue(void* queue, std::string_view name) noexcept;

}  // namespace wg::probe::opencl
