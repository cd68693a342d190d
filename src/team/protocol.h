// What both ends of an upload agree on; docs/server.md describes the requests. An upload is a
// length and the checksum of that many bytes. The checksum continues from part to part, so one
// number guards a part, proves where to resume, and covers the whole file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/file.h"

namespace wg::team {

inline constexpr size_t kPartBytes = 2 << 20;
inline constexpr size_t kMaxPartBytes = 4 << 20;

// The first `bytes` of a file.
struct Prefix {
  uint64_t bytes = 0;
  uint64_t checksum = 0;  // CRC-64/XZ.

  Prefix Then(std::string_view more) const;
  bool operator==(const Prefix&) const = default;
};

// Continues `known` through the file up to `bytes`, or to the file's end if that comes first.
Prefix Extend(const os::File& file, Prefix known, uint64_t bytes);

// 16 lowercase hexadecimal digits.
std::string FormatChecksum(uint64_t checksum);
std::optional<uint64_t> ParseChecksum(std::string_view text);

// The length of a .wg file up to the end of its first chunk of rows. Those bytes hold the run's
// start and host, so they name a trace before the rest exists. Nothing if the file has not come
// so far, or is of another kind.
std::optional<uint64_t> HeadBytes(const os::File& file);

}  // namespace wg::team
