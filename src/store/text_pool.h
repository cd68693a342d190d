#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <utility>

namespace wg::store {

// Keeps one copy of each distinct text, with a number of the caller's choosing.
class TextPool {
 public:
  struct Entry {
    std::string_view text;  // Lasts until Clear.
    uint32_t id;
    bool is_new;
  };

  // `id_if_new` becomes the text's id unless it has one.
  Entry Intern(std::string_view text, uint32_t id_if_new);
  void Clear();
  // The memory that the texts take, with their bookkeeping.
  size_t bytes() const { return bytes_; }

 private:
  struct Hash {
    size_t operator()(std::string_view text) const;
  };

  std::pmr::monotonic_buffer_resource arena_;
  tsl::robin_map<std::string_view, uint32_t, Hash> ids_;
  size_t bytes_ = 0;
};

}  // namespace wg::store
