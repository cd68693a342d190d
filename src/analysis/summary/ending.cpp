#include "analysis/summary/ending.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

// Linux's numbers, whatever system reads the trace.
std::string SignalName(int64_t signal) {
  constexpr std::array kNames = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"};
  if (signal < 1 || signal > std::ssize(kNames)) return fmt::format("signal {}", signal);
  return fmt::format("signal {} (SIG{})", signal, kNames[signal - 1]);
}

// "python (pid 12, rank 1)"
std::string ProcessLabel(const RunTotals::Process& process) {
  std::string label = process.name.empty() ? "A process" : process.name;
  if (process.pid == kNull) return label;
  const std::string rank = process.rank == kNull ? "" : fmt::format(", rank {}", process.rank);
  return fmt::format("{} (pid {}{})", label, process.pid, rank);
}

// Empty if the trace does not tell.
std::string HowItEnded(const RunTotals::Run& run, bool is_only_run) {
  const std::string who = is_only_run ? "The command" : fmt::format("The command on {}", run.host);
  if (run.signal != kNull) return fmt::format("{} was killed by {}.", who, SignalName(run.signal));
  if (run.exit_code != kNull) return fmt::format("{} exited with status {}.", who, run.exit_code);
  return run.ended ? "" : who + " was still running where the trace ends.";
}

Table Messages(const RunTotals& totals, bool has_unfinished_work) {
  std::vector<std::string> faults;
  for (const Diagnostic& diagnostic : totals.diagnostics.List()) {
    if (diagnostic.severity == "error") faults.push_back("Error: " + diagnostic.message);
  }
  const bool killed = std::ranges::any_of(
      totals.runs, [](const RunTotals::Run& run) { return run.signal != kNull; });
  for (const auto& [number, process] : totals.processes) {
    if (!process.abrupt || (killed && totals.processes.size() == 1)) continue;
    faults.push_back(ProcessLabel(process) + " ended abruptly, as by a signal.");
  }

  Table table({{"message", Unit::kProse}});
  if (!killed && faults.empty() && !has_unfinished_work) return table;
  std::set<std::string> told;
  for (const RunTotals::Run& run : totals.runs) {
    const std::string ending = HowItEnded(run, totals.runs.size() == 1);
    if (!ending.empty() && told.insert(ending).second) table.Add({ending});
  }
  for (const std::string& fault : faults) table.Add({fault});
  return table;
}

Table UnfinishedCalls(const RunTotals& totals) {
  Table table({{"name", Unit::kName},
               {"pid"},
               {"rank", Unit::kPlain, Priority::kUnlessEmpty},
               {"thread"},
               {"thread_name", Unit::kName, Priority::kDetail},
               {"waited_ns", Unit::kDuration}});
  std::vector<RunTotals::UnfinishedCall> calls = totals.unfinished_calls;
  std::ranges::sort(calls, {}, [](const RunTotals::UnfinishedCall& call) {
    return std::tuple(call.process, call.thread, call.start_ns);
  });
  for (const RunTotals::UnfinishedCall& call : calls) {
    const auto process = totals.processes.find(call.process);
    const bool known = process != totals.processes.end();
    const auto thread = totals.thread_names.find({call.process, call.thread});
    const int64_t end_ns = OrElse(known ? process->second.end_ns : kNull, totals.extent.end_ns);
    table.Add({call.name, known ? process->second.pid : kNull, known ? process->second.rank : kNull,
               call.thread, thread != totals.thread_names.end() ? thread->second : store::Text(),
               Elapsed(call.start_ns, end_ns)});
  }
  return table;
}

Table UnfinishedKernels(const RunTotals& totals) {
  std::vector<const KernelTotals::Total*> kernels;
  for (const KernelTotals::Total& kernel : totals.kernels.totals()) {
    if (kernel.unfinished > 0) kernels.push_back(&kernel);
  }
  std::ranges::stable_sort(kernels, {}, &KernelTotals::Total::first_unfinished_ns);
  Table table({{"name", Unit::kName},
               {"launches", Unit::kCount, Priority::kEssential},
               {"first_launch_ns", Unit::kTime}});
  table.origin_ns = totals.origin_ns();
  for (const KernelTotals::Total* kernel : kernels) {
    const int64_t first_ns = kernel->first_unfinished_ns;
    table.Add({kernel->name, kernel->unfinished, first_ns == kNever ? kNull : first_ns});
  }
  return table;
}

}  // namespace

void AddEnding(const RunTotals& totals, size_t text_rows, Report& report) {
  Table calls = UnfinishedCalls(totals);
  Table kernels = UnfinishedKernels(totals);
  if (totals.unlisted_calls > 0) {
    report.notes.push_back(
        fmt::format("the list leaves out {} that had not returned. SQL finds them in `api_calls`, "
                    "with a null `end_ns`.",
                    Counted(totals.unlisted_calls, "call")));
  }
  report.sections.push_back({.key = "ending",
                             .table = Messages(totals, calls.size() + kernels.size() > 0),
                             .shape = Section::Shape::kList,
                             .text_rows = text_rows});
  report.sections.push_back({.key = "unfinished_calls",
                             .title = "Calls that had not returned",
                             .table = std::move(calls),
                             .text_rows = text_rows});
  report.sections.push_back({.key = "unfinished_kernels",
                             .title = "Kernels launched and not seen to finish, the earliest first",
                             .table = std::move(kernels),
                             .text_rows = text_rows});
}

}  // namespace wg::analysis
