#include "import/xplane/fields.h"

#include <algorithm>
#include <protozero/exception.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "base/error.h"

namespace wg::import::xplane {
namespace {

constexpr size_t kReadBytes = 16 << 10;
constexpr uint64_t kLongestHead = uint64_t{2} * protozero::max_varint_length;

}  // namespace

bool FieldReader::Next(Extent& message, Field& field) {
  if (message.start >= message.end) return false;
  const std::string_view head =
      Bytes({message.start, message.start + std::min(message.size(), kLongestHead)});
  const char* at = head.begin();
  const uint64_t key = protozero::decode_varint(&at, head.end());
  field = {.number = key >> 3};
  uint64_t length = 0;
  switch (static_cast<protozero::pbf_wire_type>(key & 7)) {
    using enum protozero::pbf_wire_type;
    case varint: field.value = protozero::decode_varint(&at, head.end()); break;
    case length_delimited: length = protozero::decode_varint(&at, head.end()); break;
    case fixed64: length = sizeof(uint64_t); break;
    case fixed32: length = sizeof(uint32_t); break;
    default: throw protozero::unknown_pbf_wire_type_exception();
  }
  message.start += at - head.begin();
  if (length > message.size()) throw protozero::end_of_buffer_exception();
  field.content = {message.start, message.start + length};
  message.start += length;
  return true;
}

std::string_view FieldReader::Bytes(Extent extent) {
  if (extent.size() > kMaxMessageBytes) {
    throw Error("{} is refused: the message at byte {} is longer than {} MiB.", file_.name(),
                extent.start, kMaxMessageBytes >> 20);
  }
  if (extent.start < buffer_start_ || extent.end > buffer_start_ + buffer_.size()) {
    buffer_.resize(std::max<size_t>(extent.size(), kReadBytes));
    buffer_start_ = extent.start;
    buffer_.resize(file_.ReadAt(buffer_start_, buffer_));
  }
  return std::string_view(buffer_).substr(extent.start - buffer_start_, extent.size());
}

}  // namespace wg::import::xplane
