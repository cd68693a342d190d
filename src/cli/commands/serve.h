// What `serve` and its subcommands share.
#pragma once

#include <string>

#include "cli/arguments.h"

namespace wg::cli {

// The subcommand that `words` begin with, such as `user add`.
int ServeSubcommand(Words words);
// A line for each, for --help.
std::string ServeSubcommandList();
// Each is one word or two.
std::vector<std::string> ServeSubcommandNames();

// BUCKET/PREFIX of s3://BUCKET/PREFIX. Throws a UsageError.
std::string S3Root(const std::string& url);

}  // namespace wg::cli
