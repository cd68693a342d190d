#include "session/text_match.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/cpp_names.h"
#include "base/inert.h"

namespace wg::session {
namespace {

// As it is shown, but in lower case and with no spaces.
std::string Folded(std::string_view text) {
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  const std::string shown = is_plain ? std::string(text) : InertLine(text);
  std::string folded;
  for (std::string_view rest = shown; !rest.empty();) {
    int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest.data()),
                                       static_cast<utf8proc_ssize_t>(rest.size()), &code);
    rest.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
    if (size < 0 || code == ' ') continue;
    std::array<uint8_t, 4> bytes{};
    folded.append(bytes.begin(),
                  bytes.begin() + utf8proc_encode_char(utf8proc_tolower(code), bytes.data()));
  }
  return folded;
}

// Leaves out what `tidyName` in web/src/text/names.ts does, but for the parameters.
std::string WithoutQualifiers(std::string_view name) {
  return WithoutNamespaces(name, {"(anonymous namespace)::", "<unnamed>::", "void ", "(int)",
                                  "(long)", "(bool)", "(unsigned int)", "(unsigned long)"});
}

}  // namespace

TextMatch::TextMatch(std::string_view typed) {
  constexpr std::string_view kEllipsis = "…";
  constexpr std::string_view kBlank = " \t\r\n";
  typed.remove_prefix(std::min(typed.find_first_not_of(kBlank), typed.size()));
  typed = typed.substr(0, typed.find_last_not_of(kBlank) + 1);
  while (!typed.empty()) {
    const size_t end = std::min(typed.find(kEllipsis), typed.size());
    if (end > 0) parts_.push_back(Folded(typed.substr(0, end)));
    typed.remove_prefix(std::min(end + kEllipsis.size(), typed.size()));
  }
}

bool TextMatch::In(std::string_view text) const {
  return HasParts(Folded(text)) || (text.find_first_of(":(") != std::string_view::npos &&
                                    HasParts(Folded(WithoutQualifiers(text))));
}

bool TextMatch::HasParts(std::string_view folded) const {
  for (const std::string& part : parts_) {
    const size_t place = folded.find(part);
    if (place == std::string_view::npos) return false;
    folded.remove_prefix(place + part.size());
  }
  return true;
}

}  // namespace wg::session
