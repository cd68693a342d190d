#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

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
