// Compiled for AVX2, so it must use no inline function that other files share.
#include "store/wide_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace wg::store {

uint64_t HashWithAvx2(const char* data, size_t size) { return XXH3_64bits(data, size); }

}  // namespace wg::store
