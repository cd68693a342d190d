// Names that streams get while CUPTI is detached. Only CUPTI knows a stream's number, and asking
// would attach it. So a name waits until a recorded call uses its stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wg::probe::cuda {

// Returns as cuda_stream_number does: nothing, or 0 if the driver does not know the stream.
std::optional<uint32_t> KeepStreamName(void* stream, std::string_view name);
std::optional<std::string> TakeStreamName(void* stream);

}  // namespace wg::probe::cuda
