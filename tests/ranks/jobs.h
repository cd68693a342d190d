#pragma once

#include <deque>
#include <numeric>
#include <set>
#include <sstream>

#include "../analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/summary/summary.h"
#include "analysis/views/views.h"
#include "generate/parallel_job.h"
#include "import/merge/merge.h"

namespace wg::analysis {

using generate::ParallelJob;
using Fault = ParallelJob::Fault;
using Detail = ParallelJob::Detail;

inline Trace Merged(std::span<const Trace> traces) {
  TraceBuilder merged;
  import::MergeTraces(traces, merged.sink());
  return merged.Build();
}

inline std::vector<Trace> FilesOf(const ParallelJob& job) {
  std::deque<TraceBuilder> hosts(job.hosts());
  Simulate(job, [&](int64_t host) -> store::RowSink& { return hosts[host].sink(); });
  std::vector<Trace> files;
  files.reserve(hosts.size());
  for (TraceBuilder& host : hosts) files.push_back(host.Build());
  return files;
}

inline Trace TraceOf(const ParallelJob& job) { return Merged(FilesOf(job)); }

inline Table ViewOf(const Selection& selection, std::string_view name) {
  return FindView(name).Of(selection);
}

// The lines of Cells, sorted.
inline std::string SortedCells(const Table& table, const std::vector<std::string>& names) {
  std::istringstream cells(Cells(table, names));
  std::multiset<std::string> lines;
  for (std::string line; std::getline(cells, line);) lines.insert(line + "\n");
  return std::accumulate(lines.begin(), lines.end(), std::string());
}

inline double Sum(const Table& table, const char* column) {
  double sum = 0;
  table.ForEachRow([&](Row row) {
    if (const auto* value = row[*table.PlaceOf(column)].As<int64_t>())
      sum += static_cast<double>(*value);
    return true;
  });
  return sum;
}

}  // namespace wg::analysis
