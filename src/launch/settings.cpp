#include "launch/settings.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/settings_file.h"
#include "base/shell_words.h"
#include "os/staged_file.h"
#include "os/variable.h"

namespace wg::launch {
namespace {

using record::RecordConfig;
using record::RecordOption;

// The form has it as one line, and not as a list of words.
bool IsCommand(const RecordOption& option) { return option.key() == "command"; }

// The form starts a command, so it has no --pid.
bool IsField(const RecordOption& option) {
  return option.IsFor(record::Mode::kTrace) && option.key() != "pid" &&
         (!option.help.empty() || IsCommand(option));
}

const char* KindOf(const RecordOption& option) {
  if (IsCommand(option)) return "command";
  if (std::holds_alternative<RecordOption::Flag>(option.field)) return "flag";
  if (std::holds_alternative<RecordOption::List>(option.field)) return "list";
  const bool is_choice = std::holds_alternative<RecordOption::Choice>(option.field) ||
                         std::holds_alternative<RecordOption::Signal>(option.field);
  return is_choice ? "choice" : "text";
}

void SetField(const std::string& key, const std::string& value, RecordConfig& config) {
  const auto options = record::RecordOptions();
  const auto option = std::ranges::find_if(
      options, [&](const RecordOption& each) { return IsField(each) && each.key() == key; });
  if (option == options.end()) throw UsageError("there is no such option.");
  if (IsCommand(*option)) {
    config.command = SplitTypedCommand(value);
  } else if (!value.empty()) {
    option->Set(value, config);
  }
}

}  // namespace

void WriteFields(JsonWriter& json) {
  constexpr std::array kTopics{"command", "collect", "when", "file"};  // By RecordOption::Topic.
  json.Key("fields").BeginArray();
  for (const RecordOption& option : record::RecordOptions()) {
    if (!IsField(option)) continue;
    json.BeginObject().Member("key", option.key()).Member("kind", KindOf(option));
    json.Member("topic", kTopics.at(static_cast<size_t>(option.topic)));
    json.Member("value_name", option.value_name).Member("help", option.help).End();
  }
  json.End();
}

void WriteValues(JsonWriter& json, const RecordConfig& config) {
  json.Key("values").BeginObject();
  for (const RecordOption& option : record::RecordOptions()) {
    std::vector<std::string> values = option.Get(config);
    if (values.empty()) continue;
    if (IsCommand(option)) values = {QuoteForShell(values)};
    json.Array(option.key(), values);
  }
  json.End();
}

RecordConfig ConfigOf(const net::Pairs& values) {
  RecordConfig config;
  for (const auto& [key, value] : values) {
    try {
      SetField(key, value, config);
    } catch (const UsageError& error) {
      throw UsageError("--{}: {}", key, error.what());
    }
  }
  if (config.command.empty()) throw UsageError("--command: no command was given.");
  config.folder = AbsolutePath(config.folder);
  record::Validate(config);
  return config;
}

std::string AbsolutePath(const std::string& typed) {
  if (typed.find('\0') != std::string::npos) throw UsageError("a path cannot hold a NUL.");
  if (typed.empty()) return std::filesystem::current_path();
  const bool from_home = typed == "~" || typed.starts_with("~/");
  return std::filesystem::absolute(from_home ? os::Variable("HOME") + "/" +
                                                   typed.substr(std::min<size_t>(2, typed.size()))
                                             : typed);
}

RecordConfig LoadSettings(const std::string& path) {
  // Opening a pipe would wait for a writer.
  if (std::error_code absent; std::filesystem::is_other(path, absent)) {
    throw UsageError("{} is not a regular file.", path);
  }
  const std::string text = os::File::OpenForReading(path).FirstBytes(kMaxSettingsBytes + 1);
  RecordConfig config = record::FromToml(record::Mode::kTrace, text, path);
  for (const RecordOption& option : record::RecordOptions()) {
    if (IsField(option) || option.Get(config).empty()) continue;
    throw UsageError("{} sets {}, which the form has no field for.", path, option.key());
  }
  return config;
}

void SaveSettings(const RecordConfig& config, const std::string& path, bool replace) {
  const std::string text = record::ToToml(config);
  if (std::error_code absent; std::filesystem::exists(path, absent)) {
    try {
      LoadSettings(path);
    } catch (const Error&) {
      throw UsageError(
          "{} exists, and holds something else than a run's settings.\n  Choose another name.",
          path);
    }
    if (!replace) throw net::HttpError(409, "{} already exists.", path);
  }
  // The new file has this one's mode, 0600, from the start.
  const os::File model = os::File::CreateTemporary("a private file");
  os::StagedFile staged(path, model.DescriptorPath());
  staged.file().Duplicate().Write(text);
  staged.Publish(replace ? os::IfExists::kReplace : os::IfExists::kRefuse);
}

}  // namespace wg::launch
