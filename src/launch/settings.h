// A RecordConfig as the fields of the dashboard's form, and as a file. The fields are the options
// of `trace`, by their keys. All of these throw a UsageError for what a user got wrong.
#pragma once

#include <string>

#include "base/json.h"
#include "net/message.h"
#include "record/config.h"

namespace wg::launch {

// The member `fields`: what the form has to show.
void WriteFields(JsonWriter& json);
// The member `values`: for each field that is not at its default, what it holds.
void WriteValues(JsonWriter& json, const record::RecordConfig& config);
// A valid config, whose folder is absolute, so that it means the same from anywhere.
record::RecordConfig ConfigOf(const net::Pairs& values);

// From our working folder, or from the home folder after "~/".
std::string AbsolutePath(const std::string& typed);

record::RecordConfig LoadSettings(const std::string& path);
// Only its owner may read the file, since a command and its environment may hold secrets. An
// existing file is a 409 unless `replace` is set, and even then it has to be one that LoadSettings
// takes.
void SaveSettings(const record::RecordConfig& config, const std::string& path, bool replace);

}  // namespace wg::launch
