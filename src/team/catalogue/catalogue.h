// What is known about the traces without opening them: for searching, and for comparing runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/trace.h"
#include "team/storage/database.h"

namespace wg::team {

// An empty text leaves the search open.
struct Search {
  std::string projects;  // Ids, as a JSON array.
  std::string id;
  std::string name;  // These three match any part, in any case of ASCII.
  std::string host;
  std::string gpu;
  std::string tag;
  int64_t from_ms = 0;
  int64_t to_ms = INT64_MAX;
};

// The latest first.
std::vector<Row> FindTraces(Database& database, const Search& search, int64_t offset,
                            int64_t limit);
int64_t CountTraces(Database& database, const Search& search);

// Of one project, by their time in all.
std::vector<Row> FindKernels(Database& database, int64_t project, const std::string& name,
                             int64_t limit);
// A row for each of the latest `limit` traces that ran the kernel, the earliest first.
std::vector<Row> KernelHistory(Database& database, const Search& search, int64_t kernel,
                               int64_t limit);

void AddTags(Database& database, const std::string& id, const std::vector<std::string>& tags);

// Notes its name, date, hosts and GPUs. That reads only small tables.
void Describe(Database& database, const std::string& id, const store::Trace& trace);
// Notes its kernels' totals, which reads every launch.
void IndexKernels(Database& database, const std::string& id, const store::Trace& trace);

}  // namespace wg::team
