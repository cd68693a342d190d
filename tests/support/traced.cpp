#include "support/traced.h"

#include <filesystem>

#include "base/error.h"

namespace wg::test {
namespace {

int64_t CountKernels(const store::Trace& trace, std::string_view part, bool timed) {
  using store::KernelRow;
  int64_t count = 0;
  store::Scan<KernelRow>(trace, store::Columns(&KernelRow::name, &KernelRow::end_ns),
                         [&](const KernelRow& row) {
                           if ((row.end_ns != store::kNull) == timed &&
                               row.name.view.find(part) != std::string_view::npos)
                             ++count;
                         });
  return count;
}

}  // namespace

int64_t Recorded::TimedKernels(std::string_view part) const {
  return CountKernels(trace, part, true);
}
int64_t Recorded::UntimedKernels(std::string_view part) const {
  return CountKernels(trace, part, false);
}

std::map<std::string, int64_t> Recorded::Diagnostics() const {
  std::map<std::string, int64_t> counts;
  for (const auto& row : trace.Diagnostics()) counts[std::string(row.code.view)] += row.count;
  return counts;
}

std::string Recorded::Complaints() const {
  std::string lines;
  for (const auto& row : trace.Diagnostics()) {
    if (row.severity != "info")
      lines += fmt::format("{} x{}: {}\n", row.code.view, row.count, row.message.view);
  }
  return lines;
}

Command TraceCommand(const std::string& path, const Command& command, const Command& options) {
  return Command{BuildPath("bin/warpglass"), "trace", "-o", path} + options + Command{"--"} +
         command;
}

TraceRun::TraceRun(const Command& command, const Command& options, const RunOptions& how)
    : outcome(RunProgram(TraceCommand(path, command, options), how)) {
  if (!std::filesystem::exists(path)) throw Error("no trace was written: {}", outcome.err);
}

}  // namespace wg::test
