#include "analysis/memory/memory_advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/table/units.h"
#include "analysis/totals/diagnostics.h"

namespace wg::analysis::explain {
namespace {

constexpr size_t kMostLeakingLines = 3;
// A line must make this part of its process's leak, and a change lower the peak by this part.
constexpr int64_t kLeakingPart = 50, kPeakPart = 20;

Advice MemoryAdviceAt(std::string_view kind, const BlockSite* site, int64_t device) {
  Advice advice{.kind = kind, .device = device};
  if (site == nullptr) return advice;
  advice.place = {site->where, Place::Kind::kCode, std::string(site->file), site->line};
  advice.process = site->process;
  return advice;
}

// With --last, steps are numbered from the start of what was kept.
std::string FutureInWords(const MemoryFindings& findings, const Leak& leak) {
  if (findings.is_fatal() && findings.device == leak.device) return " That filled the GPU.";
  if (leak.failing_step == kNull) return "";
  const std::string further = Counted(leak.failing_step - leak.last_step, "step");
  // They matter if the job would last a tenth longer without them.
  const bool others_matter = leak.others_bytes / leak.step_bytes * 10 > leak.failing_step;
  const std::string opening = others_matter ? fmt::format("If other processes keep their {}, the",
                                                          FormatBytes(leak.others_bytes))
                                            : "The";
  if (HasDiagnostic(findings.selection.trace(), "flight_recorder"))
    return fmt::format(" {} GPU will be full after about {} more.", opening, further);
  return fmt::format(" {} GPU will be full at about step {}, {} after the last one here.", opening,
                     FormatCount(leak.failing_step), further);
}

// Ranks run the same code, so a line is named once, for the process that it will stop first.
void AdviseOnLeaks(const MemoryFindings& findings, std::vector<Advice>& all) {
  for (const Leak& leak : findings.leaks) {
    for (const Leak::Line& line : leak.lines) {
      const BlockSite& site = findings.history.sites()[line.site];
      const auto is_same = [&](const Advice& other) { return other.place.text == site.where; };
      if (all.size() == kMostLeakingLines || line.step_bytes < leak.step_bytes / kLeakingPart ||
          std::ranges::any_of(all, is_same))
        continue;
      const bool of_tensors = findings.history.kinds().processes.contains(leak.process);
      Advice& advice = all.emplace_back(MemoryAdviceAt("memory_leak", &site, leak.device));
      advice.title = "Stop the leak";
      advice.count = line.blocks;
      advice.module = site.module;
      advice.memory = {.bytes = line.bytes,
                       .step_bytes = line.step_bytes,
                       .failing_step = leak.failing_step,
                       .peak_bytes = leak.peak_without_bytes};
      advice.evidence = fmt::format(
          "What this line allocates piles up, by {} a step: {} in {} before step {}.{}{} With no "
          "leak, the job would need {}.",
          FormatBytes(line.step_bytes), FormatBytes(line.bytes),
          Counted(line.blocks, of_tensors ? "tensor" : "block"), FormatCount(leak.last_step),
          leak.step_bytes - line.step_bytes < leak.step_bytes / kLeakingPart
              ? ""
              : fmt::format(" All leaks together take {} a step.", FormatBytes(leak.step_bytes)),
          FutureInWords(findings, leak), FormatBytes(leak.peak_without_bytes));
      advice.fix =
          of_tensors
              ? "Find what keeps these tensors, such as a list. Keep a number with .item(), or a "
                "copy with .detach().cpu(), or let them go after each step."
              : "Free each block when its step is done with it, or allocate once and reuse it.";
    }
  }
}

struct Remedy {
  std::string_view title, in_brief, fix;
  Holder lowers;
  std::function<int64_t(const Balance&)> saving_bytes;
  int64_t peak_bytes = 0;
};

std::vector<Remedy> Remedies(int64_t layers) {
  return {
      {"Recompute the layers' activations", "checkpointing",
       "Wrap each layer in torch.utils.checkpoint; in transformers, call "
       "gradient_checkpointing_enable(). It takes about a third more computing.",
       Holder::kActivations,
       // One layer's are there at a time.
       [=](const Balance& now) {
         return now.recomputable_bytes - now.recomputable_bytes / std::max<int64_t>(layers, 1);
       }},
      {"Halve the batch", "half the batch",
       "In training, add up the gradients of two halves before each step of the optimizer.",
       Holder::kActivations, [](const Balance& now) { return now.batch_bytes / 2; }},
      {"Let the optimizer work in place", "a fused optimizer",
       "Give it fused=True, or foreach=False, so that it makes no copy of every parameter at once.",
       Holder::kOptimizerState, [](const Balance& now) { return now.scratch_bytes; }},
      {"Keep the optimizer's state in 8 bits", "8-bit optimizer state",
       "Use an 8-bit optimizer, as torchao and bitsandbytes have, or shard the state over ranks. "
       "This figure assumes a quarter of its size.",
       Holder::kOptimizerState,
       [](const Balance& now) { return now[Holder::kOptimizerState] / 4 * 3; }},
  };
}

// The run is replayed with each change, since the peak may then lie elsewhere in the step.
std::vector<Remedy> RankedRemedies(MemoryFindings& findings) {
  std::vector<Remedy> remedies = Remedies(findings.history.kinds().layers);
  const auto on_balance = [&](int64_t device, const MemoryMoment& now, const MemoryEvent*) {
    if (device != findings.device) return;
    const int64_t needed_bytes =
        now.events == findings.crisis.events ? findings.peak_bytes() : now.balance.needed_bytes();
    for (Remedy& remedy : remedies)
      remedy.peak_bytes =
          std::max(remedy.peak_bytes, needed_bytes - remedy.saving_bytes(now.balance));
  };
  findings.history.Replay(findings.selection.window(), {on_balance});
  std::erase_if(remedies, [&](const Remedy& remedy) {
    return findings.peak_bytes() - remedy.peak_bytes <= findings.peak_bytes() / kPeakPart;
  });
  std::ranges::stable_sort(remedies, {}, &Remedy::peak_bytes);
  return remedies;
}

const BlockSite* LargestLineOf(const MemoryFindings& findings, Holder holder) {
  const auto bytes_of = [&](const Holding& line) { return line.by_holder[holder]; };
  const auto largest = std::ranges::max_element(findings.lines, {}, bytes_of);
  return largest == findings.lines.end() || bytes_of(*largest) == 0 ? nullptr : largest->site;
}

// For a job that ran out of memory in a way that none of the remedies fits.
void AdviseOnLargestLine(const MemoryFindings& findings, std::vector<Advice>& all) {
  if (findings.lines.empty()) return;
  const Holding& largest = findings.lines.front();
  const int64_t saving_bytes = largest.bytes / 2;
  if (saving_bytes <= findings.peak_bytes() / kPeakPart) return;
  Advice& advice = all.emplace_back(MemoryAdviceAt("memory_peak", largest.site, findings.device));
  advice.title = "Hold less at once";
  advice.memory = {.bytes = saving_bytes, .peak_bytes = findings.peak_bytes() - saving_bytes};
  advice.evidence = fmt::format(
      "This line held most, {}. With half of that the job would need at least {}, in place of at "
      "least {}.",
      FormatBytes(largest.bytes), FormatBytes(findings.peak_bytes() - saving_bytes),
      FormatBytes(findings.peak_bytes()));
  advice.fix =
      "Work on a part at a time, use a smaller type, or keep on the host what is not in use.";
}

void AdviseOnPeak(MemoryFindings& findings, std::vector<Advice>& all) {
  const std::vector<Remedy> remedies = RankedRemedies(findings);
  if (remedies.empty()) {
    if (findings.is_fatal() && all.empty()) AdviseOnLargestLine(findings, all);
    return;
  }
  const Remedy& best = remedies[0];
  Advice& advice = all.emplace_back(
      MemoryAdviceAt("memory_peak", LargestLineOf(findings, best.lowers), findings.device));
  advice.title = best.title;
  advice.memory = {.bytes = findings.peak_bytes() - best.peak_bytes, .peak_bytes = best.peak_bytes};
  // What a step that failed would have needed later is not known.
  const auto need = [&](int64_t bytes) {
    return (findings.is_fatal() ? "at least " : "") + FormatBytes(bytes);
  };
  advice.evidence = fmt::format("This frees most memory: the job would need {}, in place of {}.",
                                need(best.peak_bytes), need(findings.peak_bytes()));
  for (const Remedy& other : std::span(remedies).subspan(1))
    advice.evidence +=
        fmt::format(" With {} it would be {}.", other.in_brief, need(other.peak_bytes));
  if (findings.is_fatal()) advice.evidence += " The rest of the step that failed may need more.";
  advice.fix = best.fix;
}

void AdviseOnFragmentation(const MemoryFindings& findings, std::vector<Advice>& all) {
  Advice& advice = all.emplace_back(
      MemoryAdviceAt("memory_fragmentation",
                     &findings.history.sites()[findings.crisis.failure_site], findings.device));
  advice.title = "Let the allocator use its free pieces";
  advice.memory = {.bytes = findings.unused_bytes(), .peak_bytes = findings.peak_bytes()};
  advice.evidence =
      fmt::format("With this request the job needs {}. Another {} lay unused between its tensors.",
                  FormatBytes(findings.peak_bytes()), FormatBytes(findings.unused_bytes()));
  advice.fix = kSegmentsFix;
}

}  // namespace

void AddMemoryAdvice(MemoryFindings& findings, std::vector<Advice>& all) {
  std::vector<Advice> found;
  AdviseOnLeaks(findings, found);
  const bool is_urgent = !found.empty() || findings.is_fatal();
  if (findings.cause == MemoryCause::kFragmentation) AdviseOnFragmentation(findings, found);
  if (findings.leaks.empty() && findings.history.is_detailed() && findings.device != kNull)
    AdviseOnPeak(findings, found);
  for (Advice& advice : found) {
    if (findings.device == advice.device)
      advice.instance = {findings.crisis.time_ns, findings.crisis.time_ns};
  }
  all.insert(is_urgent ? all.begin() : all.end(), found.begin(), found.end());
}

}  // namespace wg::analysis::explain
