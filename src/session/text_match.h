// Finds what a user typed in text as the dashboard shows it, which is not always as it is stored.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg::session {

// Case and spaces do not count. A C++ name also matches without its namespaces and casts, a control
// character by its escape, and an ellipsis stands for what a table left out.
class TextMatch {
 public:
  explicit TextMatch(std::string_view typed);

  // Then everything matches.
  bool empty() const { return parts_.empty(); }
  bool In(std::string_view text) const;

 private:
  bool HasParts(std::string_view folded) const;

  std::vector<std::string> parts_;
};

}  // namespace wg::session
