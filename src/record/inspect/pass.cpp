#include "record/inspect/pass.h"

#include <algorithm>
#include <numeric>

#include "record/inspect/sm_clocks.h"
#include "store/scan.h"
#include "symbols/demangle.h"

namespace wg::record {
namespace {

using store::KernelRow;
using store::kNull;

std::vector<ProcessHarvest> ReadHarvests(const store::Trace& trace, const std::string& folder,
                                         wire::Engine engine, InspectionNotes& notes) {
  std::vector<store::ProcessRow> rows = store::ReadAll<store::ProcessRow>(trace);
  std::ranges::sort(rows, {}, [](const auto& row) { return std::pair(row.rank, row.process); });
  std::vector<ProcessHarvest> harvests;
  for (const store::ProcessRow& row : rows) {
    const auto saved = os::ReadSmallFile(wire::HarvestPath(folder, engine, row.process));
    if (!saved) continue;
    wire::Harvest& harvest = harvests.emplace_back(ProcessHarvest{row.process}).harvest;
    wire::Harvest::Series* series = nullptr;
    std::string_view records = *saved;
    while (const auto record = wire::TakeRecord(records)) harvest.Add(*record, series);
    if (records.empty()) continue;
    notes.Count({kError, "unreadable_records",
                 "Some samples or counts of a process could not be read, and are left out."});
  }
  return harvests;
}

void AddLaunch(const KernelRow& row, const SmClocks& clocks, KernelTimes& times) {
  if (row.start_ns == kNull || row.end_ns < row.start_ns) return;
  times.device = times.launches++ == 0 || times.device == row.device ? row.device : kNull;
  times.gpu_ns += row.end_ns - row.start_ns;
  const auto [cycles, clock_was_read] = clocks.CyclesOf(row);
  times.cycles += cycles;
  times.clock_was_read &= clock_was_read;
}

void AddTimes(const store::Trace& trace, bool by_number, std::vector<ProcessHarvest>& processes) {
  using Call = std::pair<int64_t, int64_t>;  // A process and a correlation.
  std::map<Call, KernelTimes*> firsts, chosen;
  for (ProcessHarvest& process : processes) {
    for (const auto& [symbol, launches] : process.harvest.kernels) {
      KernelTimes& times = process.times[symbol] = {symbols::Demangle(symbol)};
      if (launches.count > 0) firsts[{process.process, launches.first_correlation}] = &times;
      for (const uint32_t call : launches.chosen) chosen[{process.process, call}] = &times;
    }
    // The nodes of a graph that was built by hand are never seen in a launch.
    for (const auto& [function, figures] : process.harvest.functions) {
      process.times.try_emplace(function.symbol, KernelTimes{symbols::Demangle(function.symbol)});
    }
  }
  const SmClocks clocks(trace);
  std::map<std::pair<int64_t, std::string_view>, KernelTimes> by_name;
  store::Scan<KernelRow>(trace, store::kAllColumns, [&](const KernelRow& row) {
    const Call call{row.process, row.correlation};
    // The trace numbers different kernels that demangle alike.
    const auto first = firsts.find(call);
    if (first != firsts.end() && row.name.view.starts_with(first->second->name)) {
      first->second->name = row.name.view;
    }
    if (!by_number) return AddLaunch(row, clocks, by_name[{row.process, row.name.view}]);
    if (const auto one = chosen.find(call); one != chosen.end())
      AddLaunch(row, clocks, *one->second);
  });
  for (ProcessHarvest& process : processes) {
    for (auto& [symbol, times] : process.times) {
      const auto found = by_name.find({process.process, times.name});
      if (found == by_name.end()) continue;
      times = found->second;
      times.name = found->first.second;
    }
  }
}

// Of all its launches, estimated from those that were counted. It is 0 after a run that samples, as
// a kernel's time is after one that counts, so either ranks the kernels.
int64_t InstructionsOf(const wire::Harvest& harvest, const std::string& symbol) {
  const auto launches = harvest.kernels.find(symbol);
  if (launches == harvest.kernels.end() || launches->second.chosen.empty()) return 0;
  uint64_t counted = 0;
  for (const auto& [function, figures] : harvest.functions) {
    const auto executions = figures.series.find(wire::kExecutions);
    if (function.kernel != symbol || executions == figures.series.end()) continue;
    for (const auto& [offset, count] : executions->second) counted += count;
  }
  return static_cast<int64_t>(counted / launches->second.chosen.size() * launches->second.count);
}

// Evenly through the run, and out of step with a program that repeats every 2, 3 or 4 launches.
wire::LaunchChoice Spread(const std::string& pattern, uint64_t launches, uint64_t most) {
  if (launches <= most) return {pattern, 1, 1, most};
  uint64_t step = launches / most;
  while (std::gcd(step, uint64_t{6}) != 1) --step;
  const uint64_t span = (most - 1) * step;
  const uint64_t start = (launches - span + 1) / 2;
  return {pattern, start, step, start + span};
}

}  // namespace

bool InspectRequest::by_number() const {
  const wire::LaunchChoice all;
  return std::ranges::any_of(choices, [&](const wire::LaunchChoice& choice) {
    return choice.start != all.start || choice.step != all.step || choice.stop != all.stop;
  });
}

PassResult PassResult::Read(const std::string& trace_path, const std::string& folder,
                            wire::Engine engine, const InspectRequest& request,
                            InspectionNotes& notes) {
  PassResult result{store::Trace::Open(trace_path)};
  result.processes = ReadHarvests(result.trace, folder, engine, notes);
  AddTimes(result.trace, request.by_number(), result.processes);
  return result;
}

std::vector<std::string> PassResult::Choose(const InspectRequest& request) const {
  std::map<std::string, int64_t> heat;
  for (const ProcessHarvest& process : processes) {
    for (const auto& entry : process.times) {
      const std::string& symbol = entry.first;
      const auto launches = process.harvest.kernels.find(symbol);
      const bool measured =
          entry.second.launches > 0 ||
          (launches != process.harvest.kernels.end() && !launches->second.chosen.empty());
      const auto names_it = [&](const wire::LaunchChoice& choice) {
        return choice.pattern == symbol || choice.NamesKernel(symbols::Demangle(symbol));
      };
      if (measured && (request.choices.empty() || std::ranges::any_of(request.choices, names_it))) {
        heat[symbol] += entry.second.gpu_ns + InstructionsOf(process.harvest, symbol);
      }
    }
  }
  std::vector<std::string> symbols;
  symbols.reserve(heat.size());
  for (const auto& [symbol, gpu_ns] : heat) symbols.push_back(symbol);
  std::ranges::stable_sort(symbols, std::greater(), [&](const auto& name) { return heat[name]; });
  symbols.resize(std::min<size_t>(symbols.size(), request.most_kernels));
  return symbols;
}

std::vector<wire::LaunchChoice> ChoicesToCount(const InspectRequest& request,
                                               const PassResult* sampled) {
  std::vector<wire::LaunchChoice> asked = request.choices, spread;
  if (asked.empty()) asked = {{"*", 1, 1, request.most_launches}};
  if (sampled == nullptr) return asked;
  const std::vector<std::string> symbols = sampled->Choose(request);
  if (request.by_number() && !symbols.empty()) return asked;
  for (const std::string& symbol : symbols) {
    // The process with the fewest launches has to reach them too.
    uint64_t fewest = UINT64_MAX;
    for (const ProcessHarvest& process : sampled->processes) {
      const auto launches = process.harvest.kernels.find(symbol);
      if (launches == process.harvest.kernels.end() || launches->second.count == 0) continue;
      fewest = std::min(fewest, launches->second.count);
    }
    if (fewest != UINT64_MAX)
      spread.push_back(Spread(wire::PatternForSymbol(symbol), fewest, request.most_launches));
  }
  // A plan holds some 500 choices. With more kernels, the first launches of each have to do.
  return wire::FormatLaunchChoices(spread).size() < sizeof(wire::EnginePlan::choices) ? spread
                                                                                      : asked;
}

}  // namespace wg::record
