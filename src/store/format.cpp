#include "store/format.h"

#include <xxhash.h>

#include <algorithm>

namespace wg::store {

uint32_t Checksum(std::string_view bytes) {
  return static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

std::string EncodeFileHeader() {
  FileHeader header{.version = kFormatVersion};
  std::ranges::copy(kMagic, header.magic.begin());
  header.checksum = HeaderChecksum(header);
  return {reinterpret_cast<const char*>(&header), sizeof(header)};
}

void AppendChunk(ChunkHeader header, std::string_view payload, std::string& out) {
  header.payload_bytes = static_cast<uint32_t>(payload.size());
  header.payload_checksum = Checksum(payload);
  header.checksum = HeaderChecksum(header);
  out.append(reinterpret_cast<const char*>(&header), sizeof(header));
  out.append(payload);
}

}  // namespace wg::store
