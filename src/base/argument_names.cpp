#include "base/argument_names.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/text.h"

namespace wg {
namespace {

bool IsDigit(unsigned char c) { return std::isdigit(c) != 0; }
bool IsLetter(unsigned char c) { return std::isalpha(c) != 0; }
bool IsCapital(unsigned char c) { return std::isupper(c) != 0; }

// The runs of letters, in lower case: "--hfToken2" has "hf" and "token".
std::vector<std::string> PartsOf(std::string_view name) {
  std::vector<std::string> parts;
  char before = ' ';
  for (const char c : name) {
    if (IsLetter(c)) {
      if (!IsLetter(before) || (IsCapital(c) && !IsCapital(before))) parts.emplace_back();
      parts.back() += c;
    }
    before = c;
  }
  std::ranges::transform(parts, parts.begin(), Lowercase);
  return parts;
}

bool IsOneOf(std::string_view part, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, part) != words.end();
}

bool MeansSecret(std::string_view part) {
  for (const char* stem : {"passw", "passphrase", "passcode", "pincode", "secret", "credential",
                           "authoriz", "authenticat", "bearer", "cookie", "private"}) {
    if (part.find(stem) != std::string_view::npos) return true;
  }
  for (const char* ending : {"token", "key", "keys", "pass", "pwd", "auth", "otp"}) {
    if (part.ends_with(ending)) return true;
  }
  return IsOneOf(part, {"pw", "psk", "jwt", "pat", "sas", "sig", "signature", "cred", "creds",
                        "dsn", "salt", "mfa", "license", "licence", "keyfile", "tokenfile"});
}

}  // namespace

bool IsPlausibleName(std::string_view name) {
  constexpr size_t kMostBytes = 100, kMostWordBytes = 28, kMostWordDigits = 4;
  if (name.empty() || name.size() > kMostBytes) return false;
  size_t bytes = 0, digits = 0;
  for (const char c : name) {
    if (c == '-' || c == '_' || c == '.') {
      bytes = digits = 0;
      continue;
    }
    if (!IsLetter(c) && !IsDigit(c)) return false;
    if (++bytes > kMostWordBytes || (IsDigit(c) && ++digits > kMostWordDigits)) return false;
  }
  return name[0] != '-';
}

bool IsNamedLikeSecret(std::string_view name) {
  const std::vector<std::string> parts = PartsOf(name);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (MeansSecret(parts[i])) return true;
    // In GPU programs these two mostly mean pinned memory and a length of text.
    if (parts[i] == "pin" && (i + 1 == parts.size() || IsOneOf(parts[i + 1], {"code", "number"}))) {
      return true;
    }
    if (parts[i] == "tokens" && (i == 0 || IsOneOf(parts[i - 1], {"api", "access"}))) return true;
  }
  return false;
}

}  // namespace wg
