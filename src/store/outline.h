// Checks the rows of a .wg file as its bytes go by, and keeps the little else that opening it
// needs. Trace::Open then reads the file only from where the outline ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "store/format.h"

namespace wg::store {

class Outline {
 public:
  // It stops for good at a chunk that would take it past `most_bytes` of memory, and at one that is
  // damaged. Opening the file tells of the damage.
  explicit Outline(size_t most_bytes) : most_bytes_(most_bytes) {}

  // Takes the file's next bytes, in pieces of any size.
  void Add(std::string_view bytes);

  uint64_t added_bytes() const { return added_bytes_; }
  bool stopped() const { return stopped_; }
  size_t memory_bytes() const { return chunks_.capacity() + begun_.capacity(); }
  // The file's first chunks, each sound and whole, but for the payloads that are left out.
  std::string_view chunks() const { return chunks_; }
  static bool LeavesOutPayload(const ChunkHeader& header) {
    return header.kind == ChunkKind::kRows;
  }

 private:
  size_t ChunkBytes(std::string_view start);
  void Keep(std::string_view chunk);

  size_t most_bytes_;
  uint64_t added_bytes_ = 0;
  bool stopped_ = false;
  std::string chunks_;
  std::string begun_;  // The start of a chunk whose rest is still to come.
};

}  // namespace wg::store
