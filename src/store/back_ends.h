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
  // Whether a kernel that overlaps the one before it in its stream is waiting for that one.
  bool has_dependent_launch = false;
  std::string_view chrome_category = "cuda_runtime";  // Of its calls, as PyTorch names them.
};

inline constexpr std::array kKnownBackEnds{
    BackEndTraits{.api = "cuda", .warp_size = 32, .has_dependent_launch = true},
    BackEndTraits{.api = "driver", .chrome_category = "cuda_driver"},
    BackEndTraits{.api = "opencl", .device_noun = "Device", .chrome_category = "opencl_runtime"},
};

inline BackEndTraits TraitsOf(std::string_view api) {
  for (const BackEndTraits& known : kKnownBackEnds) {
    if (known.api == api) return known;
  }
  return {api};
}

}  // namespace wg::store
