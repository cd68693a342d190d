// Walks a protobuf message that may be far larger than memory, a field at a time. protozero, which
// reads the small messages inside it, needs all of its input at once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/file.h"

namespace wg::import::xplane {

inline constexpr size_t kMaxMessageBytes = 16 << 20;

struct Extent {
  uint64_t start = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - start; }
};

struct Field {
  uint64_t number = 0;
  uint64_t value = 0;  // Of a varint.
  Extent content;      // Of a message or a string. It may reach past the end of the file.
};

// Damage is thrown as a protozero::exception.
class FieldReader {
 public:
  explicit FieldReader(os::File file) : file_(std::move(file)), size_(file_.Size()) {}

  uint64_t size() const { return size_; }
  // Takes the next field off `message`. False at its end.
  bool Next(Extent& message, Field& field);
  // At most kMaxMessageBytes. They last until the next call.
  std::string_view Bytes(Extent extent);

 private:
  os::File file_;
  uint64_t size_;
  std::string buffer_;
  uint64_t buffer_start_ = 0;
};

}  // namespace wg::import::xplane
