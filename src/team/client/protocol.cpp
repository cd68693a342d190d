#include "team/client/protocol.h"

#include <fmt/core.h>
#include <lzma.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "os/library.h"
#include "store/format.h"

namespace wg::upload {
namespace {

std::optional<store::ChunkHeader> ChunkAt(const os::File& file, uint64_t offset) {
  store::ChunkHeader header{};
  if (file.ReadAt(offset, {reinterpret_cast<char*>(&header), sizeof(header)}) < sizeof(header) ||
      header.checksum != store::HeaderChecksum(header)) {
    return std::nullopt;
  }
  return header;
}

// ISA-L's is several times as fast, but Debian has no static build of it.
uint64_t Crc64(uint64_t before, std::string_view more) {
  static const auto kFast = [] {
    uint64_t (*function)(uint64_t, const uint8_t*, uint64_t) = nullptr;
    if (const auto isal = os::Library::Load("libisal.so.2"))
      isal->Bind("crc64_ecma_refl", function);
    return function;
  }();
  const auto* data = reinterpret_cast<const uint8_t*>(more.data());
  if (kFast == nullptr) return lzma_crc64(data, more.size(), before);
  const uint64_t checksum = kFast(before, data, more.size());
#ifdef __x86_64__
  // It leaves the vector registers' upper halves in use, which halves the speed of later SSE code.
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroupper");
#endif
  return checksum;
}

}  // namespace

Prefix Prefix::Then(std::string_view more) const {
  return {bytes + more.size(), Crc64(checksum, more)};
}

Prefix Extend(const os::File& file, Prefix known, uint64_t bytes) {
  constexpr uint64_t kBlockBytes = 120 << 10;  // Under the size for which malloc maps new pages.
  const auto block = std::make_unique_for_overwrite<char[]>(kBlockBytes);
  while (known.bytes < bytes) {
    const size_t wanted = std::min(kBlockBytes, bytes - known.bytes);
    const size_t size = file.ReadAt(known.bytes, {block.get(), wanted});
    if (size == 0) break;
    known = known.Then({block.get(), size});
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

}  // namespace wg::upload
