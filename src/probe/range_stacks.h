#pragma once

#include <string>
#include <unordered_map>

#include "probe/guard.h"

namespace wg::probe {

// An NVTX domain is its interned name. Null is the default domain.
using Domain = const std::string*;

// What a thread has to remember of its pushed ranges; their names and times are with the recorder.
struct RangeStack {
  int depth = 0;
  int inherited = 0;       // The outermost ones, which are the parent process's to end.
  int trigger_level = -1;  // Of the range that turned capture on.
};

class RangeStacks {
 public:
  // Null if memory ran out.
  RangeStack* Of(Domain domain) {
    if (domain == nullptr) return &default_;
    if (domain != last_domain_ && !Guarded([&] { last_ = &named_[domain]; })) return nullptr;
    last_domain_ = domain;
    return last_;
  }

  void InheritFrom(RangeStacks& parents) {
    const auto inherit = [](const RangeStack& stack) {
      return RangeStack{stack.depth, stack.depth};
    };
    default_ = inherit(parents.default_);
    named_.swap(parents.named_);
    for (auto& [domain, stack] : named_) stack = inherit(stack);
  }

 private:
  RangeStack default_;
  Domain last_domain_ = nullptr;
  RangeStack* last_ = nullptr;
  std::unordered_map<Domain, RangeStack> named_;
};

}  // namespace wg::probe
