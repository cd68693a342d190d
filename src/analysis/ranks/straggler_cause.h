#pragma once

#include <string>

#include "analysis/advice/advice.h"
#include "model/ranks/excess.h"

namespace wg::analysis::explain {

// Why a rank is late, in words.
struct StragglerCause {
  std::string_view what;    // "its input pipeline"
  std::string_view action;  // "Speed up the input pipeline of"
  std::string_view fix;
  std::string evidence;  // Empty, or sentences after a space.
  bool is_input = false;
};

StragglerCause CauseOf(const AdviceContext& context, const Excess& excess);

}  // namespace wg::analysis::explain
