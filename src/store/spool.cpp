#include "store/spool.h"

#include "base/error.h"
#include "store/bytes.h"

namespace wg::store {

SpoolFile::Block SpoolFile::Append(std::span<const std::byte> bytes) {
  const auto packed = packer_.Pack({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  file_.Write(packed);
  const Block block{size_, static_cast<uint32_t>(packed.size()),
                    static_cast<uint32_t>(bytes.size())};
  size_ += packed.size();
  return block;
}

void SpoolFile::Read(const Block& block, std::span<std::byte> into) try {
  packed_.resize(block.packed_bytes);
  packed_.resize(file_.ReadAt(block.offset, packed_));
  unpacker_.Unpack(packed_, into.size()).copy(reinterpret_cast<char*>(into.data()), into.size());
} catch (const Malformed&) {
  throw Error("cannot read back {}: it has changed.", file_.name());
}

}  // namespace wg::store
