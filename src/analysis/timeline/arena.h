// Holds the packed events of an index. Past a budget they go to a nameless temporary file, from
// which the system pages in what is looked at.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace wg::analysis::timeline {

class Arena {
 public:
  // So many bytes past the end of any piece may be read.
  static constexpr size_t kSlackBytes = 8;

  explicit Arena(size_t memory_bytes) : memory_left_(memory_bytes) {}

  // Where the bytes, at most 64 KiB, can be read after the next Flush.
  const char* Append(std::string_view bytes);
  void Flush();

 private:
  void StartSlab();

  size_t memory_left_;
  std::vector<std::shared_ptr<const char>> slabs_;
  const char* next_ = nullptr;
  size_t room_ = 0;
  std::optional<os::File> file_;
  uint64_t mapped_bytes_ = 0;
  size_t next_to_map_ = 0;  // The first of the file's slabs whose pages are not yet mapped.
  std::string unwritten_;
};

}  // namespace wg::analysis::timeline
