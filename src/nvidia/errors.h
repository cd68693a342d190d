#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::nvidia {

struct Fault {
  std::string_view name;
  std::string_view meaning;
};

// If `result`, from the runtime or the driver, says that a kernel failed on the device: how. After
// such a fault the context runs nothing more.
std::optional<Fault> FaultOf(int32_t result);

}  // namespace wg::nvidia
