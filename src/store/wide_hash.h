#pragma once

#include <cstddef>
#include <cstdint>

namespace wg::store {

// XXH3-64, for a processor with AVX2. The system's library is built for SSE2, at half the speed.
uint64_t HashWithAvx2(const char* data, size_t size);

}  // namespace wg::store
