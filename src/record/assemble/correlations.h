#pragma once

#include <cstdint>
#include <map>

#include "record/assemble/process_scope.h"

namespace wg::record {

// Widens a process's 32-bit correlation ids, which a day of PyTorch uses up several times, and
// keeps those of different back ends apart.
class Correlations {
 public:
  explicit Correlations(const ProcessScope& scope) : scope_(scope) {}

  // For a new call.
  int64_t Advance(wire::Api api, uint32_t id) { return LastOf(api, id) = Widen(api, id); }

  // The wide id nearest to that of the latest call.
  int64_t Widen(wire::Api api, uint32_t id) {
    const int64_t last = LastOf(api, id);
    return last + static_cast<int32_t>(id - static_cast<uint32_t>(last));
  }

 private:
  int64_t& LastOf(wire::Api api, uint32_t id) {
    constexpr int kSpaceShift = 48;
    const int64_t first = (std::ssize(last_) << kSpaceShift) + id;
    return last_.try_emplace(scope_.BackEndOf(api).id_space, first).first->second;
  }

  const ProcessScope& scope_;
  std::map<uint8_t, int64_t> last_;  // By id space.
};

}  // namespace wg::record
