// How PyTorch begins the names of some of its ranges.
#pragma once

#include <string_view>

namespace wg {

// Autograd's node follows. The range holds the node, and the freeing of what it had saved.
inline constexpr std::string_view kEvaluation = "autograd::engine::evaluate_function: ";
inline constexpr std::string_view kOptimizerStep = "Optimizer.step#";
// In its profiler's files. The class follows, with a number: "Linear_3".
inline constexpr std::string_view kModuleRange = "nn.Module: ";

}  // namespace wg
