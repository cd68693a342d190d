#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "wire/records.h"
#include "wire/ring.h"

namespace wg::wire {

// One record whose fields have not been checked.
struct RecordView {
  template <class Record>
  Record As() const {
    Record record{};
    if (bytes.size() >= sizeof(Record)) [[likely]] {
      bytes.copy(reinterpret_cast<char*>(&record), sizeof(Record));
    } else {
      std::memcpy(&record, bytes.data(), bytes.size());
    }
    return record;
  }

  template <class Record>
  std::string_view TextAfter() const {
    return bytes.substr(std::min(bytes.size(), sizeof(Record)));
  }

  Kind kind;
  std::string_view bytes;
};

// Takes the first record off `records`. Nothing if they are used up, or if the rest is not a
// record.
inline std::optional<RecordView> TakeRecord(std::string_view& records) {
  Header header{};
  if (records.size() < sizeof(header)) return std::nullopt;
  std::memcpy(&header, records.data(), sizeof(header));
  if (header.size < sizeof(header) || Padded(header.size) > records.size()) return std::nullopt;
  const RecordView record{header.kind, records.substr(0, header.size)};
  records.remove_prefix(Padded(header.size));
  return record;
}

// Records in memory, for TakeRecord.
struct RecordBuffer {
  template <class Record>
  void Write(Record record, std::string_view text = {}) {
    text = text.substr(0, kMaxTextBytes);
    record.header = {Record::kKind, static_cast<uint16_t>(sizeof(record) + text.size())};
    bytes.append(reinterpret_cast<const char*>(&record), sizeof(record)).append(text);
    bytes.resize(Padded(bytes.size()));
  }

  std::string bytes;
};

}  // namespace wg::wire
