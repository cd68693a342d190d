#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::probe {

// Gives the number under which a CUDA stream's work is recorded, or 0; or nothing, if it will send
// `name` itself once it knows the number. The CUDA back end sets it, so that NVTX can name streams
// without depending on CUPTI.
inline std::atomic<std::optional<uint32_t> (*)(void* stream, std::string_view name)>
    cuda_stream_number;

}  // namespace wg::probe
