// What readers know of each back end, by the `api` column of its devices and calls.
#pragma once

#include <array>
#include <string_view>

#include "store/cell.h"

namespace wg::store {

// The defaults hold for a back end that is not listed.
struct BackEndTraits {
  std::string_view api;
  std::string_view device_noun = "GPU";
  int64_t warp_size = kNull;  // For a device whose row gives none.
};

inline constexpr std::array kKnownBackEnds{
    BackEndTraits{.api = "cuda", .warp_size = 32},
    BackEndTraits{.api = "opencl", .device_noun = "Device"},
};

inline BackEndTraits TraitsOf(std::string_view api) {
  for (const BackEndTraits& known : kKnownBackEnds) {
    if (known.api == api) return known;
  }
  return {api};
}

}  // namespace wg::store
