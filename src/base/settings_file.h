// The TOML of --config: a key for each option, with no tables.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wg {

inline constexpr size_t kMaxSettingsBytes = 64 << 10;

// Gets a key with its value, or an array's values, as they would be written on a command line.
using TakeSetting =
    std::function<void(const std::string& key, const std::vector<std::string>& values)>;

// Throws a UsageError that names `file`, the line and the key, also for one that `take` throws.
void ReadSettings(std::string_view text, const std::string& file, const TakeSetting& take);

using SettingValue = std::variant<bool, int64_t, double, std::string, std::vector<std::string>>;
// One setting as TOML, with its line's end. Texts must be UTF-8.
std::string WriteSetting(const std::string& key, const SettingValue& value);

}  // namespace wg
