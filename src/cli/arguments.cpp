#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/settings_file.h"
#include "base/values.h"
#include "os/file.h"

namespace wg::cli {

struct Arguments::Impl {
  Impl(const std::string& command, const std::string& description)
      : app(description, "warpglass " + command) {}

  CLI::App app;
  CLI::Option* last = nullptr;
  std::map<const CLI::Option*, std::vector<std::string>> suggested;

  OptionList ListOptions() {
    OptionList list;
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_positional() || option->get_group().empty()) continue;
      auto& listed = list.options.emplace_back(OptionList::Option{
          CLI::detail::split(option->get_name(false, true), ','), option->get_description(),
          option->get_items_expected_max() > 0, suggested[option]});
      if (option->get_type_name().find('|') != std::string::npos)
        listed.values = CLI::detail::split(option->get_type_name(), '|');
    }
    return list;
  }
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

void Arguments::Suggest(std::vector<std::string> values) {
  impl_->suggested[impl_->last] = std::move(values);
}

void Arguments::AllowConfigFile() {
  const auto take = [&app = impl_->app](const std::string& key,
                                        const std::vector<std::string>& values) {
    CLI::Option* option = app.get_option_no_throw("--" + key);
    if (option == nullptr || key == "config" || key == "help") {
      throw UsageError("there is no such option.\n  See `{} --help`.", app.get_name());
    }
    if (option->count() > 0 || values.empty()) return;
    try {
      option->add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      throw UsageError("{}", error.what());
    }
  };
  const auto read = [take](const std::string& path) {
    std::string text(kMaxSettingsBytes + 1, '\0');
    try {
      text.resize(os::File::OpenForReading(path).Read(text));
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
    ReadSettings(text, path, take);
  };
  Custom("--config", "FILE", read, "Take options from this TOML file; the command line wins");
}

void Arguments::Footer(const std::string& text) { impl_->app.footer(text); }

void Arguments::Parse(Words words) {
  if (words.size() == 1 && words[0] == kListOptions) throw impl_->ListOptions();
  try {
    impl_->app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    std::fputs(impl_->app.help().c_str(), stdout);
    throw HelpShown{};
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}\n  See `{} --help`.", error.what(), impl_->app.get_name());
  }
}

}  // namespace wg::cli
