#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "nvidia/occupancy.h"
#include "record/assemble/process_scope.h"

namespace wg::record {

// Fills the columns of a kernel's row that say how it was launched, and its occupancy.
class LaunchShapes {
 public:
  explicit LaunchShapes(const ProcessScope& scope) : scope_(scope) {}

  void Describe(const wire::Kernel& kernel, store::KernelRow& row);

 private:
  const ProcessScope& scope_;
  std::map<std::pair<uint16_t, nvidia::BlockNeeds>, std::optional<nvidia::Occupancy>> occupancies_;
};

}  // namespace wg::record
