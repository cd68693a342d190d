#pragma once

#include <span>
#include <string>
#include <string_view>

#include "import/input.h"

namespace wg::import::json {

// The first character of a JSON text that is not a space, in any encoding; 0 if `start` has none.
char FirstCharacter(std::string_view start);

// A JSON text as UTF-8 without a byte-order mark, also where it was saved as UTF-16 or UTF-32.
class Utf8Input {
 public:
  explicit Utf8Input(Input& input);

  // Fewer bytes than asked for only at the end.
  size_t Read(std::span<char> into);

  struct Encoding {
    size_t unit_bytes;
    bool big_endian;
    size_t mark_bytes;
  };

 private:
  bool DecodeMore();

  Input& input_;
  Encoding encoding_;
  std::string decoded_;
  size_t handed_out_ = 0;
  char32_t high_surrogate_ = 0;
};

}  // namespace wg::import::json
