// The end of what a program has printed, in bounded memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wg::launch {

class OutputTail {
 public:
  static constexpr size_t kKeptBytes = 256 << 10;

  // As in a terminal, text after a carriage return takes the place of its line. So a progress bar
  // does not push everything else out.
  void Append(std::string_view bytes);

  // Valid UTF-8. A terminal's sequences for colours and the like are left out, and other control
  // characters than tabs and newlines are shown as escapes.
  std::string Text() const;
  // Whether Text lacks the beginning.
  bool cut() const { return dropped_ || kept_.size() > kKeptBytes; }
  uint64_t total_bytes() const { return total_bytes_; }

 private:
  std::string kept_;  // Up to twice kKeptBytes, so that it is seldom moved.
  uint64_t total_bytes_ = 0;
  bool dropped_ = false;
  bool returned_ = false;
};

}  // namespace wg::launch
