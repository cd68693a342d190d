// What the user typed to choose kernels or ranges by name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/trace.h"

namespace wg::model {

// A * stands for any text. But names hold it too, as in `f(float*)` or `a*b`, so text that is a
// whole name of the trace is taken as it stands.
class NamePattern {
 public:
  // A kernel's name must contain it, and a range's must be it.
  static NamePattern OfKernels(const store::Trace& trace, const std::string& given);
  static NamePattern OfRanges(const store::Trace& trace, const std::string& given);

  bool Matches(std::string_view name) const;
  // Sets the flags, by text id, of the texts that match.
  void Mark(const store::Trace& trace, std::vector<bool>& texts) const;

 private:
  enum class Kind : uint8_t { kWildcards, kWhole, kPart };

  NamePattern(Kind kind, std::string text) : kind_(kind), text_(std::move(text)) {}

  Kind kind_;
  std::string text_;
};

}  // namespace wg::model
