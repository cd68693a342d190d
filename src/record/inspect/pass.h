// What one run of the program left behind: its trace and its processes' harvests, tied together.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "record/inspect/notes.h"
#include "record/inspect/request.h"
#include "store/trace.h"
#include "wire/harvest.h"

namespace wg::record {

// The launches of one kernel that were sampled, as the trace has them.
struct KernelTimes {
  std::string name;  // As in the trace.
  int64_t launches = 0;
  int64_t gpu_ns = 0;
  double cycles = 0;  // In all.
  bool clock_was_read = true;
  int64_t device = store::kNull;
};

struct ProcessHarvest {
  int64_t process = store::kNull;
  wire::Harvest harvest;
  std::map<std::string, KernelTimes> times;  // By symbol, for each kernel of the harvest.
};

struct PassResult {
  static PassResult Read(const std::string& trace_path, const std::string& folder,
                         wire::Engine engine, const InspectRequest& request,
                         InspectionNotes& notes);

  // The symbols of the kernels that the request takes, the hottest first.
  std::vector<std::string> Choose(const InspectRequest& request) const;

  store::Trace trace;
  std::vector<ProcessHarvest> processes;  // By rank, then by age.
};

// `sampled` is null if the only run is one that counts. Empty if there is nothing to count.
std::vector<wire::LaunchChoice> ChoicesToCount(const InspectRequest& request,
                                               const PassResult* sampled);

}  // namespace wg::record
