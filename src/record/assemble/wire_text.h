// The words that tables use for the wire's enumerations. A value that is not known has none.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "wire/records.h"

namespace wg::record {

template <class Enum, class... Words>
std::string_view WordFor(Enum value, Words... words) {
  const std::array<std::string_view, sizeof...(Words)> all{words...};
  return static_cast<size_t>(value) < all.size() ? all[static_cast<size_t>(value)] : "";
}

inline std::string_view TextOf(const wire::BackEnd::Word& word) {
  return {word.begin(), std::ranges::find(word, '\0')};
}

inline std::string_view TextOf(wire::Memory memory) {
  return WordFor(memory, "", "pageable", "pinned", "device", "array", "managed");
}

inline std::string_view TextOf(wire::Direction direction) {
  return WordFor(direction, "", "HtoD", "DtoH", "DtoD", "HtoH", "PtoP", "decompress");
}

inline std::string_view TextOf(wire::MigrationKind kind) {
  return WordFor(kind, "HtoD", "DtoH", "DtoD", "gpu_fault", "cpu_fault");
}

inline std::string_view TextOf(wire::OverheadKind kind) {
  return WordFor(kind, "unknown", "JIT compilation", "buffer flush", "instrumentation", "resources",
                 "module loading", "function loading", "command buffer full", "buffer request",
                 "unified memory set-up");
}

}  // namespace wg::record
