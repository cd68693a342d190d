#pragma once

#include <atomic>
#include <cstdint>

namespace wg::probe {

// Gives the number under which a CUDA stream's work is recorded, or 0. The CUDA back end sets it,
// so that NVTX can name streams without depending on CUPTI.
inline std::atomic<uint32_t (*)(void* stream)> cuda_stream_number;

}  // namespace wg::probe
