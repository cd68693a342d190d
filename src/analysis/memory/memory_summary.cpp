#include "analysis/memory/memory_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/words.h"
#include "analysis/ranks/names.h"
#include "analysis/summary/summary_lines.h"
#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

constexpr std::array<std::string_view, 6> kMemoryCauses = {
    "", "leak", "fragmentation", "other processes", "limit", "full"};
constexpr size_t kLinesTold = 4;
// A part of the memory that is smaller than this part of the whole is not named.
constexpr int64_t kSmallestPart = 200;

std::string PartsInWords(const MemoryFindings& findings) {
  const Balance& balance = findings.crisis.balance;
  std::vector<std::pair<int64_t, std::string_view>> parts;
  for (size_t i = 0; i < kHolders.size(); ++i) {
    if (std::abs(balance.parts[i]) > balance.total_bytes() / kSmallestPart)
      parts.emplace_back(balance.parts[i], kHolders[i].words);
  }
  std::ranges::sort(parts, std::greater());
  std::string text = FormatBytes(balance.total_bytes());
  if (const int64_t capacity_bytes = findings.history.CapacityOf(findings.device);
      capacity_bytes != kNull)
    text += " of " + FormatBytes(capacity_bytes);
  for (const char* before = ": "; const auto& [bytes, words] : parts)
    text += fmt::format("{}{} {}", std::exchange(before, ", "), words, FormatBytes(bytes));
  return text + ".";
}

std::string LinesInWords(const MemoryFindings& findings) {
  std::vector<std::string> told;
  for (const Holding& line : findings.lines) {
    if (told.size() == kLinesTold || line.bytes <= findings.peak_bytes() / kSmallestPart) break;
    told.push_back(fmt::format("{} {} ({})", line.site->where, FormatBytes(line.bytes),
                               WordsOf(line.main_holder())));
  }
  return told.empty() ? "" : fmt::format("{}.", fmt::join(told, ", "));
}

std::string RequestInWords(const MemoryFindings& findings, const BlockSite& site) {
  const store::FailureRow& failure = *findings.crisis.failure;
  const RankNames names(findings.selection.trace());
  std::string text = fmt::format(
      "{} could not get {} on GPU {}{}{}, {} into the run.",
      failure.allocator == "pytorch" ? "PyTorch" : failure.call.view,
      failure.bytes == kNull ? "its memory" : FormatBytes(failure.bytes), findings.device,
      names.RankOf(failure.process) == kNull ? "" : " for " + names.Of(failure.process),
      site.file.empty() ? "" : " at " + site.where,
      FormatDuration(OrElse(Elapsed(findings.selection.origin_ns(), failure.end_ns), 0)));
  if (findings.failures > 1)
    text += fmt::format(" In all, {} failed.", Counted(findings.failures, "request"));
  return findings.went_on ? text + " The program went on." : text;
}

std::string CauseInWords(const MemoryFindings& findings) {
  const Balance& balance = findings.crisis.balance;
  const std::string unused = FormatBytes(findings.unused_bytes());
  std::string text;
  switch (findings.cause) {
    case MemoryCause::kUnknown: return "";
    case MemoryCause::kFragmentation:
      return fmt::format(
          "Fragmentation. PyTorch had {} unused, in pieces that it could neither use for this nor "
          "give back.",
          unused);
    case MemoryCause::kLeak: {
      const Leak& leak = *std::ranges::find(findings.leaks, findings.device, &Leak::device);
      text = fmt::format("A leak of {} a step, most of it at {}.", FormatBytes(leak.step_bytes),
                         findings.history.sites()[leak.lines[0].site].where);
      break;
    }
    case MemoryCause::kOtherProcesses:
      text = fmt::format("Other processes held {}.", FormatBytes(balance[Holder::kOtherProcesses]));
      break;
    case MemoryCause::kLimit:
      text = "A limit that the program has set, as with set_per_process_memory_fraction.";
      break;
    case MemoryCause::kFull: text = "The job needs more than it could have."; break;
  }
  if (balance.reserved_bytes == kNull) return text;
  return fmt::format("{} It was not fragmentation, which took {} ({} of PyTorch's memory).", text,
                     unused,
                     explain::Percent(Ratio(findings.unused_bytes(),
                                            std::max<int64_t>(balance.reserved_bytes, 1))));
}

}  // namespace

void AddOutOfMemory(const MemoryFindings& findings, Report& report) {
  if (!findings.crisis.failure) return;
  const store::FailureRow& failure = *findings.crisis.failure;
  const BlockSite& site = findings.history.sites()[findings.crisis.failure_site];
  SummaryLines lines;
  lines.Add("Out of memory", RequestInWords(findings, site));
  if (!findings.history.hides_tensors()) {
    lines.Add("In use", PartsInWords(findings));
    lines.Add("Held by", LinesInWords(findings));
  } else if (failure.allocated_bytes != kNull && failure.reserved_bytes != kNull) {
    lines.Add("In use", fmt::format("{} in tensors, and {} that PyTorch had reserved and not used.",
                                    FormatBytes(failure.allocated_bytes),
                                    FormatBytes(PossibleSize(failure.reserved_bytes) -
                                                PossibleSize(failure.allocated_bytes))));
  }
  lines.Add("Cause", CauseInWords(findings));
  if (!findings.history.is_detailed()) {
    lines.Add("Next",
              "Record with `warpglass trace --memory`, to see which lines hold the memory and what "
              "would make the job fit.");
  }
  Section text = lines.Finish();
  text.key = "out_of_memory";
  const bool knows_unused = findings.crisis.balance.reserved_bytes != kNull;
  report.sections.insert(
      report.sections.begin(),
      Record("failed_allocation",
             {{"bytes", failure.bytes},
              {"time_ns", failure.end_ns},
              {"device", findings.device},
              {"process", failure.process},
              {"file", store::Text(site.file)},
              {"line", site.line},
              {"cause", store::Text(kMemoryCauses[static_cast<size_t>(findings.cause)])},
              {"unused_bytes", knows_unused ? findings.unused_bytes() : kNull},
              {"free_bytes", findings.FreeBytes()},
              {"went_on", findings.went_on},
              {"failures", findings.failures}}));
  report.sections.insert(report.sections.begin(), std::move(text));
}

void AddOutOfMemory(const Selection& selection, Report& report) {
  if (RanOutOfMemory(selection)) AddOutOfMemory(MemoryFindings(selection, nullptr), report);
}

void AddMemoryUse(const MemoryFindings& findings, Report& report) {
  SummaryLines lines;
  if (findings.history.is_detailed() && findings.device != kNull && !findings.crisis.failure) {
    lines.Add("Peak", fmt::format("On GPU {}, {}", findings.device, PartsInWords(findings)));
    lines.Add("Held by", LinesInWords(findings));
  }
  if (const Retries retries(findings.selection); retries.count > 0)
    lines.Add("Retries", fmt::format("An allocation was refused until memory had been freed {}.",
                                     InWords(retries)));
  Section section = lines.Finish();
  if (section.table.size() == 0) return;
  section.key = "memory";
  section.title = "Memory";
  report.sections.push_back(std::move(section));
}

std::string InWords(const Retries& retries) {
  return fmt::format("{}, which took {}",
                     retries.count == 1 ? "once" : Counted(retries.count, "time"),
                     FormatDuration(retries.total_ns));
}

}  // namespace wg::analysis
