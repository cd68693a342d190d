#pragma once

#include <string_view>

#include "model/filter.h"

namespace wg::model {

// NCCL's kernels, and those of its ports. A template argument from NCCL does not make one.
inline bool IsCommunication(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (const size_t at = name.find(kAnonymous); at != name.npos && at == name.find_first_of("<(")) {
    name.remove_prefix(at + kAnonymous.size());
  }
  const std::string_view function = name.substr(0, name.find_first_of("<("));
  return Matches("*nccl*", function) || Matches("*rccl*", function) || Matches("*msccl*", function);
}

}  // namespace wg::model
