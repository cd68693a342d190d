#include "team/accounts/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <regex>

#include "base/error.h"
#include "base/inert.h"
#include "base/text.h"

namespace wg::team {
namespace {

constexpr size_t kMaxLabelBytes = 255;
constexpr size_t kMaxTags = 32;

}  // namespace

void CheckProjectName(std::string_view name) {
  static const std::regex kName("[a-z0-9][a-z0-9_-]{0,62}");
  if (!std::regex_match(name.begin(), name.end(), kName)) {
    throw UsageError(
        "a project's name is 1 to 63 small letters, digits, - and _, and begins with a letter or "
        "digit.");
  }
}

void CheckUserName(std::string_view name) {
  static const std::regex kName("[A-Za-z0-9][A-Za-z0-9_.+@-]{0,127}");
  if (!std::regex_match(name.begin(), name.end(), kName)) {
    throw UsageError(
        "a user's name is 1 to 128 letters, digits and - _ . + @, and begins with a letter or "
        "digit.");
  }
}

void CheckPassword(std::string_view password) {
  if (password.size() < 10 || password.size() > 1024) {
    throw UsageError("a password has 10 to 1,024 characters.");
  }
}

void CheckFileName(std::string_view name) {
  CheckLabel("a file's name", name);
  if (name.find_first_of("/\\") != std::string_view::npos || name == "." || name == "..") {
    throw UsageError("a file's name may not be a path.");
  }
}

void CheckLabel(std::string_view what, std::string_view label) {
  if (label.empty() || label.size() > kMaxLabelBytes) {
    throw UsageError("{} has 1 to {} bytes.", what, kMaxLabelBytes);
  }
  if (std::ranges::any_of(label, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
    throw UsageError("{} may not hold control characters.", what);
  }
  if (Folded(label).empty()) throw UsageError("{} may not be only spaces.", what);
  if (label.find("../") != std::string_view::npos || label.find("..\\") != std::string_view::npos) {
    throw UsageError("{} may not hold \"../\".", what);
  }
}

void CheckTags(const std::vector<std::string>& tags) {
  if (tags.size() > kMaxTags) throw UsageError("a trace has at most {} tags.", kMaxTags);
  for (const std::string& tag : tags) CheckLabel("a tag", tag);
}

std::string Folded(std::string_view text) {
  // This also makes every kind of space a plain one, and drops what has no width.
  constexpr auto kOptions = static_cast<utf8proc_option_t>(
      UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_IGNORE | UTF8PROC_STABLE);
  uint8_t* mapped = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                                 &mapped, kOptions);
  const std::unique_ptr<uint8_t, void (*)(void*)> owned(mapped, std::free);
  // A name from a trace need not be UTF-8.
  std::string folded = size < 0 ? Lowercase(std::string(text)) : std::string(mapped, mapped + size);
  folded.erase(0, folded.find_first_not_of(" \t\r\n"));
  folded.erase(folded.find_last_not_of(" \t\r\n") + 1);
  return folded;
}

std::string AsLabel(std::string_view text) { return InertLine(text.substr(0, kMaxLabelBytes)); }

}  // namespace wg::team
