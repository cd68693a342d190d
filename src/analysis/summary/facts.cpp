#include "analysis/summary/facts.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

void Append(std::string& list, const std::string& item, std::string_view separator = ", ") {
  list.append(list.empty() ? "" : separator).append(item);
}

std::string Duration(const Digest& digest) {
  if (digest.duration_ns() == kNull) return {};
  std::string text = FormatDuration(digest.duration_ns());
  if (digest.processes.size() > 1) {
    Append(text, Counted(std::ssize(digest.processes), "process", "processes"));
  }
  std::set<int64_t> ranks;
  for (const auto& [number, process] : digest.processes) ranks.insert(process.rank);
  ranks.erase(kNull);
  if (ranks.size() == 1) Append(text, fmt::format("rank {}", *ranks.begin()));
  if (ranks.size() > 1) Append(text, Counted(std::ssize(ranks), "rank"));
  if (digest.windows > 0) Append(text, Counted(digest.windows, "capture window"));
  if (!digest.captured.span().empty())
    text += " of " + FormatDuration(digest.captured.covered_ns());
  if (!digest.unobserved.span().empty()) {
    Append(text, FormatDuration(digest.unobserved.covered_ns()) + " unobserved");
  }
  return text;
}

std::string Busy(const Digest& digest, const Activity& work) {
  const int64_t busy_ns = work.busy_ns();
  if (busy_ns == kNull) return "no work was timed";
  std::string text =
      fmt::format("busy {}{}", work.busy.exact() ? "" : "about ", FormatDuration(busy_ns));
  if (work.span_ns() == 0) return text;
  // What the GPU did while it was not observed is not known, so a share would mislead.
  if (digest.windows > 1 || !digest.unobserved.span().empty()) return text;
  if (digest.windows == 1) {
    return text +
           fmt::format(", {} from first to last work", FormatShare(Ratio(busy_ns, work.span_ns())));
  }
  return text + fmt::format(", {} of the duration ({} from first to last work)",
                            FormatShare(Ratio(busy_ns, digest.duration_ns())),
                            FormatShare(Ratio(busy_ns, work.span_ns())));
}

std::string BusyRange(const Digest& digest) {
  TimeSpan busy_ns;
  bool exact = true;
  for (const auto& [device, work] : digest.devices) {
    busy_ns.Include(work.busy_ns());
    exact &= work.busy.exact();
  }
  if (busy_ns.empty() || digest.duration_ns() <= 0) return "no work was timed";
  if (digest.windows > 0 || !digest.unobserved.span().empty()) {
    return fmt::format("each busy {} to {}", FormatDuration(busy_ns.start_ns),
                       FormatDuration(busy_ns.end_ns));
  }
  return fmt::format("each busy {}{} to {} of the duration", exact ? "" : "about ",
                     FormatShare(Ratio(busy_ns.start_ns, digest.duration_ns())),
                     FormatShare(Ratio(busy_ns.end_ns, digest.duration_ns())));
}

std::string Counts(const Digest& digest) {
  const Activity work = TotalWork(digest);
  std::string text;
  const auto add = [&](int64_t count, std::string_view noun, std::string_view plural = {}) {
    if (count > 0) Append(text, Counted(count, noun, plural));
  };
  add(work.kernels, "kernel");
  add(work.graphs, "whole graph");
  add(work.copies, "copy", "copies");
  add(work.memsets, "memset");
  if (work.untimed > 0) text += fmt::format(" ({} untimed)", FormatCount(work.untimed));
  add(digest.calls, "API call");
  add(digest.ranges, "range");
  add(digest.exact_counters, "exact counter value");
  return text;
}

}  // namespace

Activity TotalWork(const Digest& digest) {
  Activity total;
  for (const auto& [device, work] : digest.devices) {
    total.kernels += work.kernels;
    total.copies += work.copies;
    total.memsets += work.memsets;
    total.graphs += work.graphs;
    total.untimed += work.untimed;
  }
  return total;
}

int64_t TotalCostNs(const Digest& digest) {
  int64_t total_ns = kNull;
  for (const auto& [name, cost] : digest.costs) AddTo(total_ns, cost.total_ns);
  return total_ns;
}

void Facts::Add(std::string_view label, const std::string& text) {
  if (!text.empty()) table_.Add({label, text});
}

void Facts::AddRun(const Digest& digest, size_t most_devices) {
  Add("Duration", Duration(digest));
  if (digest.devices.empty()) {
    if (digest.exact_counters == 0 && digest.sampled_counters.empty()) {
      Add("GPU", "no GPU work was seen");
    }
  } else if (digest.devices.size() > most_devices) {
    Add(Counted(std::ssize(digest.devices), "GPU"), BusyRange(digest));
  } else {
    for (const auto& [key, work] : digest.devices) {
      const auto name = digest.device_names.find(key[0]);
      std::string text = name == digest.device_names.end() ? "" : name->second;
      Append(text, Busy(digest, work), ": ");
      Add(key[0] == kNull ? "GPU" : fmt::format("GPU {}", key[0]), text);
    }
  }
  for (const auto& [label, text] : digest.sampled_counters.Lines(most_devices)) Add(label, text);
  Add("Recorded", Counts(digest));
}

void Facts::AddCopies(const Digest& digest) {
  std::string text;
  for (const auto& [direction, sum] : digest.copies) {
    Append(text, direction + " ");
    text += sum.bytes == kNull ? Counted(sum.count, "time") : FormatBytes(sum.bytes);
    if (!std::isnan(sum.bytes_per_second())) text += " at " + FormatRate(sum.bytes_per_second());
  }
  Add("Copies", text);
}

void Facts::AddCost(const Digest& digest) {
  const int64_t cost_ns = TotalCostNs(digest);
  if (cost_ns == kNull) return;
  // Processes pay side by side, and a filter's window does not divide the cost.
  const int64_t payers = std::max<int64_t>(std::ssize(digest.paying_processes), 1);
  std::string text = "profiling took about " + FormatDuration(cost_ns);
  if (payers > 1) text += fmt::format(" over {} processes", FormatCount(payers));
  if (digest.extent.length_ns() > 0) {
    text += fmt::format(", {} of the run{}",
                        FormatShare(Ratio(cost_ns / payers, digest.extent.length_ns())),
                        payers > 1 ? " for each on average" : "");
  }
  Add("Cost", text);
}

}  // namespace wg::analysis
