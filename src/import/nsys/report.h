// An Nsight Systems export while it is read. Any table or column may be missing.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "import/assembler.h"
#include "import/database.h"
#include "import/nsys/graph_nodes.h"

namespace wg::import::nsys {

// A global id holds the machine, the process and the thread, the last two in 24 bits each.
inline int64_t ProcessOf(int64_t global_id) {
  return global_id == store::kNull ? store::kNull : global_id >> 24;
}
inline int64_t Low24(int64_t id) { return id == store::kNull ? store::kNull : id & 0xFFFFFF; }

class Report {
 public:
  // Reads the strings, and all that describes the run, its processes and its devices.
  Report(Database& from, Assembler& to);

  // The text with this id, which lasts; empty if there is none.
  std::string_view String(int64_t id) const;
  // Of a row of NVTX_EVENTS.
  std::string_view NvtxText(Record& row) const;
  // The roster's key for the process in a global id.
  int64_t Process(int64_t global_id);
  // The trace's number for the device that `process` calls `ordinal`.
  int64_t Device(int64_t process, int64_t ordinal);
  // Likewise for the id that the export has for a GPU across processes.
  int64_t Gpu(int64_t gpu, int64_t wanted_number);

  Database& database;
  Assembler& assembler;
  GraphNodes graph_nodes{database, assembler};

 private:
  void ReadRun();
  void ReadProcesses();
  void ReadGpus();

  std::map<int64_t, std::string_view> strings_;
  std::map<int64_t, store::DeviceRow> gpus_;
  std::map<std::pair<int64_t, int64_t>, int64_t> gpu_by_pid_and_ordinal_;
  std::map<int64_t, int64_t> gpu_numbers_;
};

// Calls, kernels, copies, memsets, graphs, syncs and memory.
void ReadCuda(Report& report);
// NVTX, libraries' calls, overheads, metrics and the profiler's own warnings.
void ReadAnnotations(Report& report);
void ReadCollectives(Report& report);

}  // namespace wg::import::nsys
