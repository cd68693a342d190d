#include "store/outline.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace wg::store {
namespace {

ChunkHeader HeaderOf(std::string_view chunk) {
  ChunkHeader header{};
  std::memcpy(&header, chunk.data(), std::min(sizeof(header), chunk.size()));
  return header;
}

}  // namespace

void Outline::Add(std::string_view bytes) {
  const uint64_t offset = added_bytes_;
  added_bytes_ += bytes.size();
  if (offset < sizeof(FileHeader)) {
    bytes.remove_prefix(std::min<size_t>(sizeof(FileHeader) - offset, bytes.size()));
  }
  while (!bytes.empty() && !stopped_) {
    const size_t size = ChunkBytes(begun_.empty() ? bytes : begun_);
    if (stopped_) break;
    if (begun_.empty() && size <= bytes.size()) {
      Keep(bytes.substr(0, size));
      bytes.remove_prefix(size);
    } else {
      const size_t taken = std::min(size - begun_.size(), bytes.size());
      begun_.reserve(size);
      begun_.append(bytes.substr(0, taken));
      bytes.remove_prefix(taken);
      if (begun_.size() == ChunkBytes(begun_) && !stopped_) Keep(std::exchange(begun_, {}));
    }
  }
  if (stopped_) std::string().swap(begun_);
}

// The size of the chunk that begins so, or of a header while that is not whole.
size_t Outline::ChunkBytes(std::string_view start) {
  if (start.size() < sizeof(ChunkHeader)) return sizeof(ChunkHeader);
  const ChunkHeader header = HeaderOf(start);
  const size_t size = sizeof(header) + header.payload_bytes;
  stopped_ = header.checksum != HeaderChecksum(header) || chunks_.size() + size > most_bytes_;
  return size;
}

void Outline::Keep(std::string_view chunk) {
  const ChunkHeader header = HeaderOf(chunk);
  stopped_ = header.payload_checksum != Checksum(chunk.substr(sizeof(header)));
  if (!stopped_) chunks_.append(LeavesOutPayload(header) ? chunk.substr(0, sizeof(header)) : chunk);
}

}  // namespace wg::store
