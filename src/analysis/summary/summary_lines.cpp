#include "analysis/summary/summary_lines.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/table/units.h"
#include "analysis/totals/window_words.h"

namespace wg::analysis {
namespace {

void Append(std::string& list, const std::string& item, std::string_view separator = ", ") {
  list.append(list.empty() ? "" : separator).append(item);
}

// A share of time that may not all have been observed would mislead.
bool SharesAreKnown(const RunTotals& totals) {
  return totals.unobserved_ns != kNull || !totals.may_be_partly_observed();
}

std::string_view WholeInWords(const RunTotals& totals) {
  return totals.unobserved_ns > 0 ? "the observed time" : "the duration";
}

double ShareOfRun(const RunTotals& totals, const Activity& work) {
  return Ratio(work.busy_ns(), Elapsed(work.unobserved_in_run_ns(), totals.duration_ns()));
}

// Processes pay for profiling side by side.
int64_t Payers(const RunTotals& totals) {
  return std::max<int64_t>(std::ssize(totals.paying_processes), 1);
}

std::string Duration(const RunTotals& totals) {
  if (totals.duration_ns() == kNull) return {};
  std::string text = FormatDuration(totals.duration_ns());
  // Before it is measured, the time with capture on is the best figure there is.
  const bool is_measured = totals.unobserved_ns != kNull && !totals.devices.empty();
  const bool leads_with_observed =
      totals.windows_are_of_all && (is_measured || !totals.is_of_span());
  if (leads_with_observed) {
    text = ObservedInWords(is_measured ? totals.duration_ns() - totals.unobserved_ns
                                       : OrElse(totals.captured.covered_ns(), 0),
                           totals.duration_ns(), totals.windows);
  }
  if (totals.processes.size() > 1) {
    Append(text, Counted(std::ssize(totals.processes), "process", "processes"));
  }
  std::set<int64_t> ranks;
  for (const auto& [number, process] : totals.processes) ranks.insert(process.rank);
  ranks.erase(kNull);
  if (ranks.size() == 1) Append(text, fmt::format("rank {}", *ranks.begin()));
  if (ranks.size() > 1) Append(text, Counted(std::ssize(ranks), "rank"));
  if (leads_with_observed) return text;
  if (totals.windows > 0) Append(text, Counted(totals.windows, "capture window"));
  if (!totals.captured.span().empty())
    text += " of " + FormatDuration(totals.captured.covered_ns());
  if (totals.unobserved_ns > 0) {
    Append(text, FormatDuration(totals.duration_ns() - totals.unobserved_ns) + " observed");
  } else if (!totals.unobserved.span().empty()) {
    Append(text, FormatDuration(totals.unobserved.covered_ns()) + " unobserved");
  }
  return text;
}

std::string Busy(const RunTotals& totals, const Activity& work) {
  const int64_t busy_ns = work.busy_ns();
  if (busy_ns == kNull) return "no work was timed";
  std::string text =
      fmt::format("busy {}{}", work.busy.exact() ? "" : "about ", FormatDuration(busy_ns));
  if (work.span_ns() == 0 || !SharesAreKnown(totals)) return text;
  return text + fmt::format(", {} of {} ({} from first to last work)",
                            FormatShare(ShareOfRun(totals, work)), WholeInWords(totals),
                            FormatShare(work.busy_share()));
}

std::string BusyRange(const RunTotals& totals) {
  TimeSpan busy_ns;
  double least = store::kNullReal, most = store::kNullReal;
  bool exact = true;
  for (const auto& [device, work] : totals.devices) {
    busy_ns.Include(work.busy_ns());
    least = std::fmin(least, ShareOfRun(totals, work));
    most = std::fmax(most, ShareOfRun(totals, work));
    exact &= work.busy.exact();
  }
  if (busy_ns.empty() || totals.duration_ns() <= 0) return "no work was timed";
  if (!SharesAreKnown(totals)) {
    return fmt::format("each busy {} to {}", FormatDuration(busy_ns.start_ns),
                       FormatDuration(busy_ns.end_ns));
  }
  return fmt::format("each busy {}{} to {} of {}", exact ? "" : "about ", FormatShare(least),
                     FormatShare(most), WholeInWords(totals));
}

std::string Counts(const RunTotals& totals) {
  const Activity work = TotalWork(totals);
  std::string text;
  const auto add = [&](int64_t count, std::string_view noun, std::string_view plural = {}) {
    if (count > 0) Append(text, Counted(count, noun, plural));
  };
  add(work.kernels, "kernel");
  add(work.graphs, "whole graph");
  add(work.copies, "copy", "copies");
  add(work.memsets, "memset");
  if (work.untimed > 0) text += fmt::format(" ({} untimed)", FormatCount(work.untimed));
  add(totals.calls, "API call");
  add(totals.ranges, "range");
  add(totals.exact_counters, "exact counter value");
  return text;
}

}  // namespace

Activity TotalWork(const RunTotals& totals) {
  Activity total;
  for (const auto& [device, work] : totals.devices) {
    total.kernels += work.kernels;
    total.copies += work.copies;
    total.memsets += work.memsets;
    total.graphs += work.graphs;
    total.untimed += work.untimed;
  }
  return total;
}

int64_t TotalCostNs(const RunTotals& totals) {
  if (totals.is_of_span()) return totals.observed_cost_ns;
  int64_t total_ns = kNull;
  for (const auto& [name, cost] : totals.costs) AddTo(total_ns, cost.total_ns);
  return total_ns;
}

double CostShare(const RunTotals& totals) {
  const int64_t cost_ns = OrElse(totals.observed_cost_ns, TotalCostNs(totals));
  if (cost_ns == kNull || !SharesAreKnown(totals)) return store::kNullReal;
  return Ratio(cost_ns / Payers(totals),
               Elapsed(OrElse(totals.unobserved_ns, 0), totals.duration_ns()));
}

void SummaryLines::Add(std::string_view label, const std::string& text) {
  if (!text.empty()) table_.Add({label, text});
}

void SummaryLines::AddRun(const RunTotals& totals, size_t most_devices) {
  Add("Duration", Duration(totals));
  if (totals.devices.empty()) {
    if (totals.exact_counters == 0 && totals.sampled_counters.empty()) {
      Add("GPU", totals.has_unread_work ? "the source's device work could not be read"
                 : totals.is_filtered   ? "no GPU work passes the filter"
                                        : "no GPU work was seen");
    }
  } else if (totals.devices.size() > most_devices) {
    Add(Counted(std::ssize(totals.devices), "GPU"), BusyRange(totals));
  } else {
    for (const auto& [key, work] : totals.devices) {
      const auto name = totals.device_names.find(key[0]);
      std::string text = name == totals.device_names.end() ? "" : name->second;
      if (const auto ranks = totals.device_ranks.find(key[0]); ranks != totals.device_ranks.end()) {
        const bool several = ranks->second.find(',') != std::string::npos;
        Append(text, fmt::format("rank{} {}", several ? "s" : "", ranks->second));
      }
      Append(text, Busy(totals, work), ": ");
      Add(key[0] == kNull ? "GPU" : fmt::format("GPU {}", key[0]), text);
    }
  }
  for (const auto& [label, text] : totals.sampled_counters.Lines(most_devices)) Add(label, text);
  Add("Recorded", Counts(totals));
}

void SummaryLines::AddCopies(const RunTotals& totals) {
  std::string text;
  for (const auto& [direction, sum] : totals.copies) {
    Append(text, direction + " ");
    text += sum.bytes == kNull ? Counted(sum.count, "time") : FormatBytes(sum.bytes);
    if (!std::isnan(sum.bytes_per_second())) text += " at " + FormatRate(sum.bytes_per_second());
  }
  Add("Copies", text);
}

void SummaryLines::AddCost(const RunTotals& totals) {
  const int64_t cost_ns = TotalCostNs(totals);
  if (cost_ns == kNull) return;
  const int64_t payers = Payers(totals);
  std::string text = "profiling took about " + FormatDuration(cost_ns);
  if (payers > 1) text += fmt::format(" over {} processes", FormatCount(payers));
  const double share = CostShare(totals);
  const char* each = payers > 1 ? " for each on average" : "";
  if (totals.unobserved_ns > 0 && !totals.is_of_span()) {
    text += fmt::format("; {} of that while observed, {} of that time{}",
                        FormatDuration(totals.observed_cost_ns), FormatShare(share), each);
  } else if (!std::isnan(share)) {
    const char* whole = totals.unobserved_ns > 0 ? "observed time"
                        : totals.is_of_span()    ? "span"
                                                 : "run";
    text += fmt::format(", {} of the {}{}", FormatShare(share), whole, each);
  }
  Add("Cost", text);
}

Section Problems(const Selection& selection) {
  SummaryLines lines;
  for (const Diagnostic& diagnostic : DiagnosticsOf(selection).List()) {
    if (diagnostic.severity == "info") continue;
    lines.Add(diagnostic.severity == "error" ? "Error" : "Warning",
              diagnostic.count > 1 ? diagnostic.message + " (" + FormatCount(diagnostic.count) + ")"
                                   : diagnostic.message);
  }
  return lines.Finish();
}

}  // namespace wg::analysis
