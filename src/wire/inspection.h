// What `warpglass inspect` and its probes tell each other. It goes through a folder, not the rings:
// cubins can outweigh a ring, and one run's figures have to wait for the next run's.
//
// The folder holds the plan, each cubin that was loaded, and a harvest for each process and pass.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/launch_choice.h"

namespace wg::wire {

inline constexpr const char* kInspectVariable = "WARPGLASS_INSPECT";  // The folder.

// Counting patches the kernels, which spoils their times and samples, so it has a run of its own.
enum class Pass : uint8_t { kSample, kCount };

struct InspectPlan {
  Pass pass = Pass::kSample;
  uint32_t sample_interval_log2 = 0;
  bool counts_memory = true;
  // These launches are measured one by one. With none, sampling covers the whole run.
  std::vector<LaunchChoice> choices;
  uint64_t most = 0;  // Of one kernel's launches.
};

// The names of a counted function's series. A sampled one's are named by their stall reasons.
inline constexpr const char* kExecutions = "smsp__sass_inst_executed";
inline constexpr const char* kThreadExecutions = "smsp__sass_thread_inst_executed";
inline constexpr const char* kEnabledExecutions = "smsp__sass_thread_inst_executed_pred_on";
inline constexpr const char* kGlobalSectors = "smsp__sass_sectors_mem_global";
inline constexpr const char* kIdealSectors = "smsp__sass_sectors_mem_global_ideal";
inline constexpr const char* kLocalSectors = "smsp__sass_sectors_mem_local";
inline constexpr const char* kWavefronts = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared";
inline constexpr const char* kIdealWavefronts =
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal";

// All that one process has measured in one pass.
struct Harvest {
  // A kernel's launches, other than through graphs.
  struct Launches {
    uint64_t count = 0;
    uint64_t threads = 0;
    uint32_t first_correlation = 0;
    std::vector<uint32_t> chosen;  // The correlations of those that were measured one by one.
  };
  struct Function {
    auto operator<=>(const Function&) const = default;

    uint32_t cubin = 0;
    std::string symbol;
    std::string kernel;  // The symbol of the launch; empty if sampling covered the whole run.
  };
  using Series = std::map<uint32_t, uint64_t>;  // By offset in the function.
  struct Figures {
    uint64_t launches = 0;  // In which it was counted.
    uint64_t threads = 0;   // Of those launches.
    std::map<std::string, Series> series;
  };

  uint64_t pid = 0;
  std::map<std::string, Launches> kernels;  // By symbol.
  std::map<Function, Figures> functions;
};

std::string PlanPath(const std::string& folder);
// A cubin is known by the low half of CUPTI's checksum, which is all that counts come with.
std::string CubinPath(const std::string& folder, uint32_t cubin);
// How the names of that pass's harvests begin.
std::string_view HarvestPrefix(Pass pass);

std::string Encode(const InspectPlan& plan);
std::string Encode(const Harvest& harvest);
// Nothing if the bytes are damaged.
std::optional<InspectPlan> DecodePlan(std::string_view bytes);
std::optional<Harvest> DecodeHarvest(std::string_view bytes);

}  // namespace wg::wire
