// Shortening C++ names for people to read.
#pragma once

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <string_view>

namespace wg {

inline bool IsWordByte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) || byte == '_';
}

// Also without the texts in `left_out`, wherever they stand.
inline std::string WithoutNamespaces(std::string_view name,
                                     std::initializer_list<std::string_view> left_out) {
  std::string bare;
  while (!name.empty()) {
    const auto* found = std::ranges::find_if(
        left_out, [&](std::string_view text) { return name.starts_with(text); });
    if (found != left_out.end()) {
      name.remove_prefix(found->size());
    } else if (name.starts_with("::") && !bare.empty() && IsWordByte(bare.back())) {
      while (!bare.empty() && IsWordByte(bare.back())) bare.pop_back();
      name.remove_prefix(2);
    } else {
      bare += name.front();
      name.remove_prefix(1);
    }
  }
  return bare;
}

}  // namespace wg
