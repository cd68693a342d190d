// Declares and parses one subcommand's arguments. CLI11 does the work, behind this header because
// it takes longer to compile than any file that uses it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wg::cli {

using Words = std::span<const std::string>;

// Thrown once --help has been answered.
struct HelpShown {};

// Given only this word, Parse throws an OptionList, for completion in a shell.
inline constexpr const char* kListOptions = "--list-options";
struct OptionList {
  struct Option {
    std::vector<std::string> names;
    std::string help;
    bool takes_value;
    std::vector<std::string> values;  // Empty if they cannot be listed.
  };
  std::vector<Option> options;
};

// `names` is like "-o,--output"; a name with no dash is a positional argument. `value_name` stands
// for the value in the help.
class Arguments {
 public:
  Arguments(const std::string& command, const std::string& description);
  ~Arguments();

  void Flag(const std::string& names, bool& target, const std::string& help);
  void Text(const std::string& names, const std::string& value_name, std::string& target,
            const std::string& help);
  // As an option it takes one value each time it is given; as a positional, all that remain.
  void List(const std::string& names, const std::string& value_name,
            std::vector<std::string>& target, const std::string& help);
  void Choice(const std::string& names, const std::vector<std::string>& choices,
              std::string& target, const std::string& help);
  // A whole number, 0 or more.
  void Count(const std::string& names, int64_t& target, const std::string& help);
  // A time with its unit, such as 1.5s.
  void Duration(const std::string& names, int64_t& target_ns, const std::string& help);
  // `parse` gets the value, and throws a UsageError if it is wrong.
  void Custom(const std::string& names, const std::string& value_name,
              const std::function<void(const std::string&)>& parse, const std::string& help);

  // These apply to the argument that was declared last.
  void Required();
  void Hidden();
  // For completion, where the value's name does not list them as a|b.
  void Suggest(std::vector<std::string> values);

  // Adds --config FILE, a TOML file whose keys stand for options that were not given.
  void AllowConfigFile();
  void Footer(const std::string& text);

  // Throws a UsageError or HelpShown.
  void Parse(Words words);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wg::cli
