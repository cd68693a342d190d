// A JSON text of any size, seen through a window that always holds the whole of the value at hand.
// So the scanner never waits for input, and a broken value can be tried again.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "import/input.h"
#include "import/json/scanner.h"

namespace wg::import::json {

inline constexpr size_t kMaxValueBytes = 16 << 20;

enum class Outcome : uint8_t { kRead, kRepaired, kBroken, kCutOff, kTooLong };

class Stream {
 public:
  explicit Stream(Input& input) : input_(input) {}

  static constexpr int kEnd = -1;
  // Takes spaces, and returns the next byte.
  int Peek();
  void Skip(size_t bytes) { rest_.remove_prefix(bytes); }
  // What has been read and not taken.
  std::string_view window() const { return rest_; }

  // Calls `read(Scanner&)`, several times if need be, and takes what it read if that was whole. The
  // texts that it saw last until the next call to this stream. Refuses nesting beyond kMaxDepth.
  template <class Read>
  Outcome Parse(Read&& read) {
    for (Quotes quotes = Quotes::kEscaped;;) {
      Scanner scanner(rest_, quotes);
      read(scanner);
      if (!scanner.failed()) {
        taken_ = rest_.begin();
        Skip(scanner.position() - rest_.data());
        return quotes == Quotes::kEscaped ? Outcome::kRead : Outcome::kRepaired;
      }
      if (!TryAgain(scanner, quotes)) return failure_;
    }
  }

  // Takes a string, array or object that was too long to parse.
  void SkipLongValue();
  // Takes everything before the first of `marks`, or all if none comes.
  void SkipTo(std::span<const std::string_view> marks);

  // "line 12 (byte 345)", for the next byte or for the value that Parse just took.
  std::string Place() const { return PlaceOf(rest_.begin()); }
  std::string PlaceOfTaken() const { return PlaceOf(taken_); }

 private:
  bool TryAgain(const Scanner& failed, Quotes& quotes);
  bool Refill();
  uint64_t OffsetOf(const char* at) const { return bytes_before_ + (at - buffer_.data()); }
  std::string PlaceOf(const char* at) const;
  [[noreturn]] void RefuseNesting() const;

  Input& input_;
  std::string buffer_;
  std::string_view rest_ = buffer_;
  const char* taken_ = nullptr;
  uint64_t bytes_before_ = 0;  // Before the buffer.
  uint64_t lines_before_ = 0;
  uint64_t wasted_bytes_ = 0;
  Outcome failure_ = Outcome::kBroken;
  bool ended_ = false;
};

}  // namespace wg::import::json
