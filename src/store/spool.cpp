#include "store/spool.h"

#include <zstd.h>

#include <new>

#include "base/error.h"

namespace wg::store {

SpoolFile::SpoolFile()
    : file_(os::File::CreateTemporary("a temporary file (TMPDIR sets its folder)")),
      packer_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      unpacker_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!packer_ || !unpacker_) throw std::bad_alloc();
}

SpoolFile::Block SpoolFile::Append(std::span<const std::byte> bytes) {
  constexpr int kFastLevel = -5;
  packed_.resize(ZSTD_compressBound(bytes.size()));
  const size_t size = ZSTD_compressCCtx(packer_.get(), packed_.data(), packed_.size(), bytes.data(),
                                        bytes.size(), kFastLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  file_.Write({packed_.data(), size});
  const Block block{size_, static_cast<uint32_t>(size), static_cast<uint32_t>(bytes.size())};
  size_ += size;
  return block;
}

void SpoolFile::Read(const Block& block, std::span<std::byte> into) {
  packed_.resize(block.packed_bytes);
  const size_t got = file_.ReadAt(block.offset, packed_);
  if (ZSTD_decompressDCtx(unpacker_.get(), into.data(), into.size(), packed_.data(), got) !=
      into.size()) {
    throw Error("cannot read back {}: it has changed.", file_.name());
  }
}

}  // namespace wg::store
