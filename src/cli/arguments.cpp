#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <sstream>

#include "base/error.h"
#include "cli/values.h"

namespace wg::cli {

namespace {

// CLI11's TOML, as editors save it.
class ConfigFormat final : public CLI::ConfigBase {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    constexpr size_t kMaxBytes = 1 << 20;
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::string text(kMaxBytes + 1, '\0');
    text.resize(input.read(text.data(), std::ssize(text)).gcount());
    if (text.size() > kMaxBytes) throw UsageError("--config: the file is over 1 MiB.");
    if (text.find('\0') != std::string::npos) {
      throw UsageError("--config: the file is not UTF-8 text. If it is UTF-16, save it as UTF-8.");
    }
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    return ConfigBase::from_config(lines);
  }
};

}  // namespace

struct Arguments::Impl {
  Impl(const std::string& command, const std::string& description)
      : app(description, "warpglass " + command) {}

  CLI::App app;
  CLI::Option* last = nullptr;
};

Arguments::Arguments(const std::string& command, const std::string& description)
    : impl_(std::make_unique<Impl>(command, description)) {
  impl_->app.get_formatter()->column_width(32);
}
Arguments::~Arguments() = default;

void Arguments::Flag(const std::string& names, bool& target, const std::string& help) {
  impl_->last = impl_->app.add_flag(names, target, help);
}

void Arguments::Text(const std::string& names, const std::string& value_name, std::string& target,
                     const std::string& help) {
  Custom(names, value_name, [&target](const std::string& value) { target = value; }, help);
}

void Arguments::List(const std::string& names, const std::string& value_name,
                     std::vector<std::string>& target, const std::string& help) {
  impl_->last = impl_->app.add_option(names, target, help)->type_name(value_name);
  if (!impl_->last->get_positional()) impl_->last->allow_extra_args(false);
}

void Arguments::Choice(const std::string& names, const std::vector<std::string>& choices,
                       std::string& target, const std::string& help) {
  const auto parse = [choices, &target](const std::string& value) {
    if (std::ranges::find(choices, value) == choices.end()) {
      throw UsageError("'{}' is not one of {}.", value, CLI::detail::join(choices, ", "));
    }
    target = value;
  };
  Custom(names, CLI::detail::join(choices, "|"), parse, help);
}

void Arguments::Count(const std::string& names, int64_t& target, const std::string& help) {
  Custom(names, "N", [&target](const std::string& value) { target = ParseCount(value); }, help);
}

void Arguments::Duration(const std::string& names, int64_t& target_ns, const std::string& help) {
  Custom(
      names, "TIME", [&target_ns](const std::string& value) { target_ns = ParseDurationNs(value); },
      help);
}

void Arguments::Custom(const std::string& names, const std::string& value_name,
                       const std::function<void(const std::string&)>& parse,
                       const std::string& help) {
  const std::string name = names.substr(names.rfind(',') + 1);
  const auto parse_naming_option = [name, parse](const std::string& value) {
    try {
      parse(value);
    } catch (const UsageError& error) {
      throw UsageError("{}: {}", name, error.what());
    }
  };
  impl_->last = impl_->app.add_option_function<std::string>(names, parse_naming_option, help)
                    ->type_name(value_name);
}

void Arguments::Required() { impl_->last->required(); }
void Arguments::Hidden() { impl_->last->group(""); }

void Arguments::AllowConfigFile() {
  impl_->app.set_config("--config", "", "Take options from this file; the command line wins")
      ->type_name("FILE");
  impl_->app.config_formatter(std::make_shared<ConfigFormat>());
  impl_->app.allow_config_extras(CLI::config_extras_mode::error);
}

void Arguments::Footer(const std::string& text) { impl_->app.footer(text); }

void Arguments::Parse(Words words) {
  try {
    impl_->app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    std::fputs(impl_->app.help().c_str(), stdout);
    throw HelpShown{};
  } catch (const CLI::ConfigError& error) {
    constexpr std::string_view kUnknown = "INI was not able to parse ";
    const std::string_view said = error.what();
    if (!said.starts_with(kUnknown)) throw UsageError("--config: {}", said);
    throw UsageError(
        "--config: there is no option '{}'.\n  Each line is like: api = \"all\". See `{} --help`.",
        said.substr(kUnknown.size()), impl_->app.get_name());
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}\n  See `{} --help`.", error.what(), impl_->app.get_name());
  }
}

}  // namespace wg::cli
