#include "store/compression.h"

#include <zstd.h>

#include <new>

#include <algorithm>
#include "store/bytes.h"

namespace wg::store {
namespace {

constexpr size_t kSmallestWorthPacking = 24;

}  // namespace

Packer::Packer(int level) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx), level_(level) {
  if (!context_) throw std::bad_alloc();
}

std::string_view Packer::Pack(std::string_view bytes) {
  if (bytes.size() < kSmallestWorthPacking) return bytes;
  frame_.resize(std::max(frame_.size(), ZSTD_compressBound(bytes.size())));
  const size_t size = ZSTD_compressCCtx(context_.get(), frame_.data(), frame_.size(), bytes.data(),
                                        bytes.size(), level_);
  return ZSTD_isError(size) == 0 && size < bytes.size() ? std::string_view(frame_.data(), size)
                                                        : bytes;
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
