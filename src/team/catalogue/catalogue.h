// What is known about the traces without opening them: for searching, and for comparing runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/trace.h"
#include "team/storage/database.h"

namespace wg::team {

// A trace's name, in a query that calls it `t`. With no name of its own it has that of its file,
// and of the folder too if the project has such a file from another.
inline constexpr std::string_view kTraceName = R"sql(coalesce(t.name, iif(t.folder != '' AND
  (SELECT min(folder) FROM traces WHERE project = t.project AND file_name = t.file_name) !=
  (SELECT max(folder) FROM traces WHERE project = t.project AND file_name = t.file_name),
  t.folder || '/', '') || t.file_name))sql";

std::string TraceName(Database& database, const std::string& id);

// An empty text leaves the search open. Case does not count, nor spaces around a text.
struct Search {
  std::string projects;  // Ids, as a JSON array.
  std::string id;
  std::string name;  // These three match any part.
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

// Of one project, by their time in all. Like the rest of the history, it has only whole traces.
std::vector<Row> FindKernels(Database& database, int64_t project, const std::string& name,
                             int64_t offset, int64_t limit);
int64_t CountKernels(Database& database, int64_t project, const std::string& name);
// A row for each of the latest `limit` traces that ran the kernel, the earliest first.
std::vector<Row> KernelHistory(Database& database, const Search& search, int64_t kernel,
                               int64_t limit);

void AddTags(Database& database, const std::string& id, const std::vector<std::string>& tags);
void RemoveTags(Database& database, const std::string& id, const std::vector<std::string>& tags);

// Notes whether it was cut short or lost data. If so, it leaves the history.
void NoteWhetherWhole(Database& database, const std::string& id, const store::Trace& trace);
// Notes that, and its name, date, hosts and GPUs. That reads only small tables.
void Describe(Database& database, const std::string& id, const store::Trace& trace);
// Notes its kernels' totals, which reads every launch. It is for a whole trace.
void IndexKernels(Database& database, const std::string& id, const store::Trace& trace);

}  // namespace wg::team
