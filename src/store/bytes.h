// Variable-length integers and counted byte strings, from which payloads are built.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace wg::store {

// A payload breaks the format. The reader adds the file and the place before a user sees it.
class Malformed : public std::exception {
 public:
  explicit Malformed(const char* what) : what_(what) {}
  const char* what() const noexcept override { return what_; }

 private:
  const char* what_;
};

inline void PutVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

// Zigzag coding keeps a small negative number short.
inline void PutSigned(int64_t value, std::string& out) {
  PutVarint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63), out);
}

inline void PutBytes(std::string_view bytes, std::string& out) {
  PutVarint(bytes.size(), out);
  out.append(bytes);
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Malformed("a number is too long");
  }
  int64_t Signed() {
    const uint64_t coded = Varint();
    return static_cast<int64_t>((coded >> 1) ^ (0 - (coded & 1)));
  }
  std::string_view Bytes() { return Take(Varint()); }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view Take(uint64_t count) {
    if (count > rest_.size()) throw Malformed("it ends too early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace wg::store
