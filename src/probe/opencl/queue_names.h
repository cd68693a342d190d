#pragma once

#include <string_view>

namespace wg::probe::opencl {

// For NVTX. A handle that is not a known queue is ignored.
void NameQueue(void* queue, std::string_view name) noexcept;

}  // namespace wg::probe::opencl
