#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "wire/records.h"

namespace wg::record {

// Widens a process's 32-bit correlation ids, which a day of PyTorch uses up several times, and
// keeps CUDA's apart from OpenCL's.
class Correlations {
 public:
  // For a new call.
  int64_t Advance(wire::Api api, uint32_t id) { return LastOf(api, id) = Widen(api, id); }

  // The wide id nearest to that of the latest call.
  int64_t Widen(wire::Api api, uint32_t id) {
    const int64_t last = LastOf(api, id);
    return last + static_cast<int32_t>(id - static_cast<uint32_t>(last));
  }

 private:
  int64_t& LastOf(wire::Api api, uint32_t id) {
    constexpr int64_t kSecondApiBase = int64_t{1} << 48;
    const bool opencl = api == wire::Api::kOpenCl;
    if (!last_[opencl]) last_[opencl] = (last_[!opencl] ? kSecondApiBase : 0) + id;
    return *last_[opencl];
  }

  std::array<std::optional<int64_t>, 2> last_;
};

}  // namespace wg::record
