#include "base/masked_command.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include <regex>
#include "base/argument_names.h"
#include "base/shell_words.h"

namespace wg {
namespace {

constexpr const char* kMask = "***";
constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kAbsent = std::string_view::npos;

// Such as 8, -0.5 or 3e-4. A long run of digits is more likely a key than a setting.
bool IsPlainNumber(std::string_view text) {
  static const std::regex kNumber(R"([+-]?(\d{1,15}(\.\d{0,20})?|\.\d{1,20})([eE][+-]?\d{1,3})?)");
  return std::regex_match(text.begin(), text.end(), kNumber);
}

// Not an assignment, a URL or an option, which a title or an imported line may begin with.
bool LooksLikeProgram(std::string_view word) {
  return !word.starts_with('-') && word.find_first_of("=@\"' \t\r\n") == kAbsent &&
         word.find("://") == kAbsent;
}

// Takes the words of one command line in order.
class Masker {
 public:
  explicit Masker(const std::optional<std::string>& folder) : folder_(folder) {}

  bool IsFile(std::string_view text) const {
    std::error_code absent;
    return folder_ && !text.empty() && text.find('\0') == kAbsent &&
           std::filesystem::exists(std::filesystem::path(*folder_) / text, absent);
  }

  std::string Argument(const std::string& word) {
    const Expect expected = std::exchange(expect_, Expect::kAnything);
    const bool is_option = word.starts_with('-') && !IsPlainNumber(word);
    if (expected == Expect::kSecret) {
      // A secret may begin with a dash, so even what looks like the next option goes.
      expect_ = !is_option ? Expect::kNoNumber : ExpectationAfter(word);
      return kMask;
    }
    if (is_option) {
      expect_ = ExpectationAfter(word);
      return word.starts_with("--") ? LongOption(word) : ShortOption(word);
    }
    if (IsPlainNumber(word)) {
      constexpr size_t kMostPortDigits = 5;
      const bool hidden = expected == Expect::kNoNumber ||
                          (expected == Expect::kPortOrPassword && word.size() > kMostPortDigits);
      if (hidden) expect_ = Expect::kNoNumber;
      return hidden ? kMask : word;
    }
    std::string kept = Value(word);
    // An option's value may be a password with = in it, whose start is no name.
    if (expected != Expect::kAnything && kept != word) kept = kMask;
    // As in `config set password 1234`.
    const bool names_secret = kept == kMask && IsNamedLikeSecret(word);
    if (names_secret || (expected == Expect::kNoNumber && kept == kMask))
      expect_ = Expect::kNoNumber;
    return kept;
  }

 private:
  // What the words so far say about the next.
  enum class Expect {
    kAnything,
    kValue,  // After an option.
    kSecret,
    kNoNumber,        // It may be one more value of a secret option.
    kPortOrPassword,  // After -p.
  };

  // The option may have one dash or two, since Go's flags have one.
  static Expect ExpectationAfter(const std::string& option) {
    if (option == "--" || option.find('=') != kAbsent) return Expect::kAnything;
    if (option == "-p" || option == "-P") return Expect::kPortOrPassword;
    const bool secret = IsNamedLikeSecret(option) && !option.starts_with("--no-");
    return secret ? Expect::kSecret : Expect::kValue;
  }

  std::string LongOption(const std::string& word) const {
    if (word == "--") return word;
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (!IsPlausibleName(name.substr(2))) return kMask;
    if (equals == kAbsent) return word;
    const std::string value = word.substr(equals + 1);
    return !IsNamedLikeSecret(name) && Value(value) == value ? word : name + "=" + kMask;
  }

  // Nothing tells -xvf from -pSECRET, so only the first letter stays.
  static std::string ShortOption(const std::string& word) {
    if (word == "-") return word;
    if (std::isalpha(static_cast<unsigned char>(word[1])) == 0) return kMask;
    return word.size() == 2 ? word : word.substr(0, 2) + kMask;
  }

  // It may be NAME=value, as for env or Hydra, whose names may begin with + or ~.
  std::string Value(const std::string& text) const {
    if (IsHarmless(text)) return text;
    const size_t equals = text.find('=');
    // Base64 ends in one or two of them.
    if (equals == kAbsent || text.find_first_not_of('=', equals) == kAbsent) return kMask;
    const std::string name = text.substr(0, equals);
    const size_t start = std::min(name.find_first_not_of("+~"), name.size());
    if (!IsPlausibleName(name.substr(start))) return kMask;
    return !IsNamedLikeSecret(name) && IsHarmless(text.substr(equals + 1)) ? text
                                                                           : name + "=" + kMask;
  }

  bool IsHarmless(std::string_view text) const {
    return text.empty() || IsPlainNumber(text) || IsFile(text);
  }

  const std::optional<std::string>& folder_;
  Expect expect_ = Expect::kAnything;
};

bool LooksLikeCommandLine(std::span<const std::string> words) {
  if (words.size() < 2) return false;
  const std::string& first = words[0];
  // TensorFlow has labels such as "/gpu:0/memcpy Compute".
  if (first.starts_with("./") || (first.starts_with('/') && first.find(':') == kAbsent))
    return true;
  return std::ranges::any_of(words, [](const std::string& word) {
    const size_t equals = word.find('=');
    const size_t dashes = word.find_first_not_of('-');
    const bool is_option =
        (dashes == 1 || dashes == 2) && std::isalpha(static_cast<unsigned char>(word[dashes])) != 0;
    return is_option || word.ends_with(".py") || word.ends_with(".sh") ||
           word.find("://") != kAbsent ||
           (equals != kAbsent && IsNamedLikeSecret(word.substr(0, equals)));
  });
}

}  // namespace

std::vector<std::string> MaskArguments(std::span<const std::string> words,
                                       const std::optional<std::string>& folder) {
  if (words.empty()) return {};
  Masker masker(folder);
  std::vector<std::string> all{words[0]};
  // setproctitle leaves the whole line in the first word, and empty ones after it.
  if (words[0].find_first_of(kBlanks) != kAbsent && !masker.IsFile(words[0])) {
    all = SplitShellWords(words[0]);
    while (words.size() > 1 && words.back().empty()) words = words.first(words.size() - 1);
  }
  all.insert(all.end(), words.begin() + 1, words.end());
  for (std::string& word : all) {
    if (&word != all.data() || !LooksLikeProgram(word)) word = masker.Argument(word);
  }
  return all;
}

std::string MaskCommandLine(std::string_view line, const std::optional<std::string>& folder) {
  const std::vector<std::string> words = SplitShellWords(line);
  const std::vector<std::string> masked = MaskArguments(words, folder);
  return masked == words ? std::string(line) : QuoteForShell(masked);
}

std::string MaskIfCommandLine(std::string_view name, const std::optional<std::string>& folder) {
  const bool is_command =
      name.find_first_of(kBlanks) != kAbsent && LooksLikeCommandLine(SplitShellWords(name));
  return is_command ? MaskCommandLine(name, folder) : std::string(name);
}

}  // namespace wg
