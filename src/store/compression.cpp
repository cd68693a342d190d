#include "store/compression.h"

#include <zstd.h>

#include <new>

#include "store/bytes.h"

namespace wg::store {
namespace {

// Byte planes are either periodic or noise; higher levels gain little on either.
constexpr int kLevel = 1;
constexpr size_t kSmallestWorthPacking = 24;

}  // namespace

Packer::Packer() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

void Packer::Put(std::string_view bytes, std::string& out) {
  if (bytes.size() >= kSmallestWorthPacking) {
    if (frame_.size() < ZSTD_compressBound(bytes.size())) {
      frame_.resize(ZSTD_compressBound(bytes.size()));
    }
    const size_t size = ZSTD_compressCCtx(context_.get(), frame_.data(), frame_.size(),
                                          bytes.data(), bytes.size(), kLevel);
    if (ZSTD_isError(size) == 0 && size < bytes.size()) bytes = {frame_.data(), size};
  }
  PutBytes(bytes, out);
}

Unpacker::Unpacker() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

std::string_view Unpacker::Unpack(std::string_view packed, size_t size) {
  if (packed.size() == size) return packed;
  if (bytes_.size() < size) bytes_.resize(size);
  if (ZSTD_decompressDCtx(context_.get(), bytes_.data(), size, packed.data(), packed.size()) !=
      size) {
    throw Malformed("its compressed data does not unpack");
  }
  return {bytes_.data(), size};
}

}  // namespace wg::store
