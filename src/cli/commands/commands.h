// The subcommands. Each takes the words after its name and returns the exit status.
#pragma once

#include <string_view>

#include "cli/arguments.h"

namespace wg::cli {

int Trace(Words words);
int Counters(Words words);
int Inspect(Words words);
int Monitor(Words words);
int Metrics(Words words);
int Record(Words words);
int Doctor(Words words);
int Export(Words words);
int Sql(Words words);
int Report(Words words);
int Explain(Words words);
int Import(Words words);
int Diff(Words words);
int View(Words words);
int Mcp(Words words);
int Serve(Words words);
int Upload(Words words);
int Completions(Words words);
int CompleteWord(Words words);

struct Command {
  std::string_view name;
  int (*run)(Words);
  std::string_view summary;  // Empty for a command that is not meant for people.
};
std::span<const Command> Commands();

}  // namespace wg::cli
