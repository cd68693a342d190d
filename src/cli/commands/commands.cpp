#include "cli/commands/commands.h"

#include "api/sql_worker.h"

namespace wg::cli {

std::span<const Command> Commands() {
  static const std::vector<Command> kCommands = {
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
      {"completions", Completions, "Print the script that completes commands in a shell"},
      {"complete-word", CompleteWord, ""},
  };

  return kCommands;
}

}  // namespace wg::cli
