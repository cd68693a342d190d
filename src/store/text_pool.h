#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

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
  // In a large pool, Intern mostly waits for memory. This fetches what it will need for a few
  // dozen texts, which is quicker since those waits overlap.
  void Prefetch(std::span<const std::string_view> texts) const;
  void Clear();
  // Frees the index, which is most of the memory. The texts stay, but Intern no longer finds them.
  void Seal();
  // The memory that the texts take, with their bookkeeping.
  size_t bytes() const { return bytes_; }

 private:
  struct Kept {
    std::string_view text() const { return {data, size}; }
    const char* data;
    uint32_t size;
    uint32_t id;
  };
  // These take texts, or places in `kept_`.
  struct Hash {
    size_t operator()(std::string_view text) const;
    size_t operator()(uint32_t place) const { return (*this)((*kept)[place].text()); }
    const std::vector<Kept>* kept;
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(uint32_t a, uint32_t b) const { return a == b; }
    bool operator()(uint32_t place, std::string_view text) const {
      return (*kept)[place].text() == text;
    }
    const std::vector<Kept>* kept;
  };
  // Most of its slots are empty, so each holds only a place and its text's hash.
  using Index = tsl::robin_set<uint32_t, Hash, Equal, std::allocator<uint32_t>, true>;

  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Kept> kept_;
  Index index_{0, Hash{&kept_}, Equal{&kept_}};
  size_t bytes_ = 0;
};

}  // namespace wg::store
