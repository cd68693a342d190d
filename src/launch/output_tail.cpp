#include "launch/output_tail.h"

#include <algorithm>

#include "base/inert.h"

namespace wg::launch {
namespace {

// The length of the control sequence that `text` begins with, or 0: ESC [, digits and punctuation,
// and a final character (ECMA-48, 5.4).
size_t ControlSequenceBytes(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  size_t end = 2;
  while (end < text.size() && text[end] >= ' ' && text[end] <= '?') ++end;
  return end < text.size() && text[end] >= '@' && text[end] <= '~' ? end + 1 : 0;
}

}  // namespace

void OutputTail::Append(std::string_view bytes) {
  total_bytes_ += bytes.size();
  for (const char byte : bytes) {
    if (returned_ && byte != '\r' && byte != '\n') kept_.erase(kept_.rfind('\n') + 1);
    returned_ = byte == '\r';
    if (!returned_) kept_ += byte;
  }
  if (kept_.size() <= 2 * kKeptBytes) return;
  kept_.erase(0, kept_.size() - kKeptBytes);
  dropped_ = true;
}

std::string OutputTail::Text() const {
  std::string_view rest = kept_;
  if (cut()) {
    rest.remove_prefix(rest.size() - std::min(rest.size(), kKeptBytes));
    rest.remove_prefix(rest.substr(0, 1000).find('\n') + 1);  // The remains of a line.
  }
  std::string text;
  while (!rest.empty()) {
    size_t taken = ControlSequenceBytes(rest);
    if (rest[0] == '\t') {
      text += '\t';
      taken = 1;
    } else if (taken == 0) {
      taken = std::min(rest.find_first_of("\t\x1b", 1), rest.size());
      text += InertLines(rest.substr(0, taken));
    }
    rest.remove_prefix(taken);
  }
  return text;
}

}  // namespace wg::launch
