#pragma once

#include <cstdint>
#include <string_view>

namespace wg::symbols {

enum class Flow : uint8_t {
  kGoesOn,
  kEndsBlock,  // The next instruction follows, but perhaps with other threads or after a call.
  kBranches,
  kLeaves,
};

struct Operation {
  std::string_view category;  // "other" for an opcode that is not known.
  std::string_view memory;
  Flow flow = Flow::kGoesOn;
};

// `opcode` has no modifiers: "LDG", not "LDG.E.64".
Operation OperationOf(std::string_view opcode);

}  // namespace wg::symbols
