#include "import/json/utf8_input.h"

#include <array>
#include <utility>

#include "import/json/scanner.h"
#include "import/json/values.h"

namespace wg::import::json {
namespace {

using Encoding = Utf8Input::Encoding;

char32_t UnitAt(std::string_view bytes, const Encoding& encoding) {
  char32_t unit = 0;
  for (size_t i = 0; i < encoding.unit_bytes; ++i) {
    const size_t place = encoding.big_endian ? i : encoding.unit_bytes - 1 - i;
    unit = unit << 8 | static_cast<unsigned char>(bytes[place]);
  }
  return unit;
}

// JSON begins with a mark or with ASCII, whose zero bytes give the encoding away.
Encoding EncodingOf(std::string_view start) {
  for (Encoding wide :
       {Encoding{4, false}, Encoding{4, true}, Encoding{2, false}, Encoding{2, true}}) {
    if (start.size() < wide.unit_bytes) continue;
    const char32_t first = UnitAt(start, wide);
    if (first == 0xFEFF) wide.mark_bytes = wide.unit_bytes;
    if (first == 0xFEFF || first < 0x80) return wide;
  }
  return {1, false, start.starts_with("\xEF\xBB\xBF") ? 3U : 0U};
}

}  // namespace

char FirstCharacter(std::string_view start) {
  const Encoding encoding = EncodingOf(start);
  for (start.remove_prefix(encoding.mark_bytes); start.size() >= encoding.unit_bytes;
       start.remove_prefix(encoding.unit_bytes)) {
    const char32_t unit = UnitAt(start, encoding);
    if (unit == 0 || unit >= 0x80) return '?';
    if (!IsSpace(static_cast<char>(unit))) return static_cast<char>(unit);
  }
  return '\0';
}

Utf8Input::Utf8Input(Input& input) : input_(input), encoding_(EncodingOf(input.start())) {
  std::array<char, 4> mark{};
  input_.Read(std::span(mark).first(encoding_.mark_bytes));
}

size_t Utf8Input::Read(std::span<char> into) {
  if (encoding_.unit_bytes == 1) return input_.Read(into);
  size_t done = 0;
  while (done < into.size() && (handed_out_ < decoded_.size() || DecodeMore())) {
    const size_t size = decoded_.copy(&into[done], into.size() - done, handed_out_);
    handed_out_ += size;
    done += size;
  }
  return done;
}

bool Utf8Input::DecodeMore() {
  std::array<char, 16 << 10> block;
  std::string_view bytes(block.data(), input_.Read(block));
  if (bytes.empty()) return false;
  decoded_.clear();
  handed_out_ = 0;
  for (; bytes.size() >= encoding_.unit_bytes; bytes.remove_prefix(encoding_.unit_bytes)) {
    char32_t code = UnitAt(bytes, encoding_);
    if (const char32_t high = std::exchange(high_surrogate_, 0); high != 0) {
      if (code >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((high & 0x3FF) << 10) + (code & 0x3FF);
      } else {
        AppendUtf8(high, decoded_);
      }
    }
    if (code >> 10 == 0xD800 >> 10) {
      high_surrogate_ = code;
    } else {
      AppendUtf8(code, decoded_);
    }
  }
  return true;
}

}  // namespace wg::import::json
