#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "api/sql_worker.h"
#include "base/error.h"
#include "cli/api_key.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "os/file.h"
#include "os/launch/launcher.h"
#include "os/limits.h"
#include "os/memory.h"

namespace wg::cli {
namespace {

struct Command {
  std::string_view name;
  int (*run)(Words);
  std::string_view summary;  // Empty for a command that is not meant for people.
};

const std::vector<Command> kCommands = {
    {"trace", Trace, "Run a command and record what it does on the GPU"},
    {"counters", Counters, "Run a command and measure exact hardware counters"},
    {"inspect", Inspect, "Run a command and find the costly lines inside its kernels"},
    {"monitor", Monitor, "Watch the GPUs' counters under a job that is already running"},
    {"metrics", Metrics, "Search the hardware counters of a chip"},
    {"record", Record, ""},
    {"doctor", Doctor, "Check what this machine can record"},
    {"report", Report, "Print a trace's summary, or one of its views"},
    {"view", View, "Open traces in the dashboard"},
    {api::kSqlWorkerCommand, api::RunSqlWorker, ""},
    {"explain", Explain, "Say why a run was slow, and which fixes would save most"},
    {"diff", Diff, "Compare two traces, or gate CI on a slow-down"},
    {"sql", Sql, "Query a trace's tables"},
    {"export", Export, "Write a trace as Perfetto, Chrome JSON, Parquet or a web page"},
    {"import", Import, "Convert other tools' traces, or merge several"},
    {"mcp", Mcp, "Let a coding agent explain, query and compare traces"},
    {"serve", Serve, "Run the dashboard for a team, with accounts and uploads"},
    {"upload", Upload, "Send traces to a team server"},
};

void PrintUsage(std::FILE* to) {
  fmt::print(to, "Warpglass shows what a program did on the GPU.\n\n");
  fmt::print(to, "Usage: warpglass COMMAND [OPTIONS]\n\n");
  for (const Command& command : kCommands) {
    if (!command.summary.empty()) fmt::print(to, "  {:<8} {}\n", command.name, command.summary);
  }
  fmt::print(to, "\n`warpglass COMMAND --help` lists a command's options.\n");
}

int Dispatch(Words words) {
  if (words.empty()) {
    PrintUsage(stderr);
    return 2;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    PrintUsage(stdout);
    return 0;
  }
  if (words[0] == "--version") {
    fmt::print("warpglass {}\n", WARPGLASS_VERSION);
    return 0;
  }
  const auto command = std::ranges::find(kCommands, words[0], &Command::name);
  if (command == kCommands.end()) {
    throw UsageError("there is no command '{}'.\n  See `warpglass --help`.", words[0]);
  }
  return command->run(words.subspan(1));
}

int Fail(const std::exception& error, int status) {
  Tell(error.what());
  return status;
}

int Run(int argc, char** argv) {
  os::ReserveStandardStreams();
  TakeApiKey();
  try {
    return Dispatch(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const HelpShown&) {
    return 0;
  } catch (const os::CommandError& error) {
    return Fail(error, error.status());
  } catch (const UsageError& error) {
    return Fail(error, 2);
  } catch (const std::exception& error) {
    return Fail(error, 1);
  }
}

}  // namespace
}  // namespace wg::cli

int main(int argc, char** argv) {
  wg::os::KeepMallocTight();
  int status = 0;
  wg::os::RunWithFullStack([&] { status = wg::cli::Run(argc, argv); });
  wg::os::DieIfCommandWasInterrupted();
  return status;
}
