#include "import/json/stream.h"

#include <algorithm>

namespace wg::import::json {
namespace {

constexpr size_t kFirstBufferBytes = 4 << 10;
constexpr size_t kUsualBufferBytes = 512 << 10;  // It stays in the cache.
constexpr size_t kMaxRepairedBytes = 256 << 10;

// Recovery reads text again. This keeps it linear however the text is broken.
constexpr uint64_t kFreeWastedBytes = 64 << 20;
constexpr uint64_t kWastedBytesPerByte = 8;

// In blocks of a fixed size, which compilers vectorise even at -O2.
uint64_t CountLines(std::string_view text) {
  constexpr size_t kBlock = 128;
  uint64_t lines = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    uint8_t in_block = 0;
    for (size_t i = 0; i < kBlock; ++i) in_block += text[i] == '\n' ? 1 : 0;
    lines += in_block;
  }
  return lines + std::ranges::count(text, '\n');
}

}  // namespace

int Stream::Peek() {
  do {
    while (!rest_.empty() && IsSpace(rest_.front())) Skip(1);
    if (!rest_.empty()) return static_cast<unsigned char>(rest_.front());
  } while (Refill());
  return kEnd;
}

bool Stream::TryAgain(const Scanner& failed, Quotes& quotes) {
  if (failed.too_deep()) RefuseNesting();
  wasted_bytes_ += failed.failure() - rest_.data();
  if (wasted_bytes_ > kFreeWastedBytes + kWastedBytesPerByte * OffsetOf(rest_.begin())) {
    throw Error("{} is refused: its JSON is broken beyond repair near {}.", input_.name(), Place());
  }
  const bool guessing = quotes == Quotes::kGuessed;
  if (failed.ran_out() && rest_.size() < (guessing ? kMaxRepairedBytes : kMaxValueBytes) &&
      !ended_) {
    Refill();
    return true;
  }
  if (guessing) {
    if (failed.ran_out() && ended_) failure_ = Outcome::kCutOff;
    return false;
  }
  failure_ = !failed.ran_out() ? Outcome::kBroken : ended_ ? Outcome::kCutOff : Outcome::kTooLong;
  quotes = Quotes::kGuessed;
  return failure_ != Outcome::kTooLong;
}

void Stream::SkipLongValue() {
  int depth = 0;
  bool quoted = false;
  bool escaped = false;
  do {
    if (rest_.empty() && !Refill()) return;
    const char letter = rest_.front();
    Skip(1);
    if (letter == '"' && !escaped) quoted = !quoted;
    escaped = letter == '\\' && !escaped;
    if (quoted) continue;
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
    if (depth > kMaxDepth) RefuseNesting();
  } while (quoted || depth > 0);
}

void Stream::SkipTo(std::span<const std::string_view> marks) {
  const size_t longest = std::ranges::max(marks, {}, &std::string_view::size).size();
  for (;; Skip(1)) {
    if (rest_.size() < longest) Refill();
    const auto is_next = [&](std::string_view mark) { return rest_.starts_with(mark); };
    if (rest_.empty() || std::ranges::any_of(marks, is_next)) return;
  }
}

bool Stream::Refill() {
  if (ended_) return false;
  const size_t taken = rest_.data() - buffer_.data();
  const size_t kept = rest_.size();
  bytes_before_ += taken;
  lines_before_ += CountLines({buffer_.data(), taken});
  std::memmove(buffer_.data(), rest_.data(), kept);
  if (buffer_.size() < kUsualBufferBytes || 2 * kept > buffer_.size()) {
    buffer_.resize(std::clamp(2 * buffer_.size(), kFirstBufferBytes, kMaxValueBytes));
  }
  const size_t size = input_.Read(std::span(buffer_).subspan(kept));
  ended_ = kept + size < buffer_.size();
  rest_ = {buffer_.data(), kept + size};
  return size > 0;
}

std::string Stream::PlaceOf(const char* at) const {
  return fmt::format("line {} (byte {})", lines_before_ + CountLines({buffer_.data(), at}) + 1,
                     OffsetOf(at));
}

void Stream::RefuseNesting() const {
  throw Error("{} is refused: its JSON is nested over {} deep near {}, which no trace is.",
              input_.name(), kMaxDepth, Place());
}

}  // namespace wg::import::json
