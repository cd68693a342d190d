#include "team/protocol.h"

#include <fmt/core.h>
#include <lzma.h>

#include <algorithm>
#include <charconv>

#include "store/format.h"

namespace wg::team {
namespace {

std::optional<store::ChunkHeader> ChunkAt(const os::File& file, uint64_t offset) {
  store::ChunkHeader header{};
  if (file.ReadAt(offset, {reinterpret_cast<char*>(&header), sizeof(header)}) < sizeof(header) ||
      header.checksum != store::HeaderChecksum(header)) {
    return std::nullopt;
  }
  return header;
}

}  // namespace

Prefix Prefix::Then(std::string_view more) const {
  const auto* data = reinterpret_cast<const uint8_t*>(more.data());
  return {bytes + more.size(), lzma_crc64(data, more.size(), checksum)};
}

Prefix Extend(const os::File& file, Prefix known, uint64_t bytes) {
  std::string block;
  while (known.bytes < bytes) {
    block.resize(std::min<uint64_t>(1 << 20, bytes - known.bytes));
    block.resize(file.ReadAt(known.bytes, block));
    if (block.empty()) break;
    known = known.Then(block);
  }
  return known;
}

std::string FormatChecksum(uint64_t checksum) { return fmt::format("{:016x}", checksum); }

std::optional<uint64_t> ParseChecksum(std::string_view text) {
  uint64_t checksum = 0;
  std::from_chars(text.begin(), text.end(), checksum, 16);
  return FormatChecksum(checksum) == text ? std::optional(checksum) : std::nullopt;
}

std::optional<uint64_t> HeadBytes(const os::File& file) {
  uint64_t offset = sizeof(store::FileHeader);
  while (const auto chunk = ChunkAt(file, offset)) {
    offset += sizeof(*chunk) + chunk->payload_bytes;
    if (chunk->kind == store::ChunkKind::kRows || chunk->kind == store::ChunkKind::kKeyedRows) {
      return offset <= file.Size() ? std::optional(offset) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace wg::team
