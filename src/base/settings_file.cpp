#include "base/settings_file.h"

// The parser asserts things of its input that it goes on to report as errors.
#define TOML_ASSERT(expression) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/abridged.h"
#include "base/error.h"
#include "base/inert.h"

namespace wg {
namespace {

constexpr int kMostDots = 2000;

std::string AsWritten(const toml::node& value) {
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* whole = value.as_integer()) return std::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
  const auto* text = value.as_string();
  if (text == nullptr)
    throw UsageError("a value is a text, a number, true, false or a list of them.");
  if (text->get().find('\0') != std::string::npos) throw UsageError("a text cannot hold a NUL.");
  return text->get();
}

// What stands before the = in a line that could not be parsed.
std::string KeyInLine(std::string_view text, size_t line) {
  while (line-- > 1) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, std::min(text.find_first_of("=\r\n"), text.size()));
  return InertLine(Abridged(text.substr(0, text.find_last_not_of(" \t") + 1), 40));
}

}  // namespace

void ReadSettings(std::string_view text, const std::string& file, const TakeSetting& take) {
  if (text.size() > kMaxSettingsBytes)
    throw UsageError("{} is over {} KiB.", file, kMaxSettingsBytes >> 10);
  // The parser recurses once for each dot in a key, with no limit of its own.
  if (std::ranges::count(text, '.') > kMostDots)
    throw UsageError("{} has over {} dots, which no settings need.", file, kMostDots);
  toml::table settings;
  try {
    settings = toml::parse(text);
  } catch (const toml::parse_error& error) {
    const size_t line = error.source().begin.line;
    throw UsageError(
        "{}, line {}, at '{}': {}.\n  The file must be TOML, saved as UTF-8. Text takes quotes, as "
        "in: name = \"run 1\"",
        file, line, KeyInLine(text, line), error.description());
  }
  for (const auto& [key, value] : settings) {
    try {
      std::vector<std::string> values;
      if (const toml::array* list = value.as_array()) {
        for (const toml::node& item : *list) values.push_back(AsWritten(item));
      } else {
        values.push_back(AsWritten(value));
      }
      take(std::string(key.str()), values);
    } catch (const UsageError& error) {
      throw UsageError("{}, line {}, at '{}': {}", file, key.source().begin.line,
                       InertLine(key.str()), error.what());
    }
  }
}

std::string WriteSetting(const std::string& key, const SettingValue& value) {
  toml::table setting;
  const auto put = [&]<class Value>(const Value& given) {
    if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
      toml::array list;
      list.insert(list.end(), given.begin(), given.end());
      setting.insert(key, std::move(list));
    } else {
      setting.insert(key, given);
    }
  };
  std::visit(put, value);
  std::ostringstream text;
  text << toml::toml_formatter(setting, toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

}  // namespace wg
