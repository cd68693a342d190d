// What the recorder asks of every probe, and how a probe finds the recorder.
#pragma once

#include <array>
#include <cstdint>

namespace wg::wire {

// The name of the recorder's socket.
inline constexpr const char* kSocketVariable = "WARPGLASS_SOCKET";
// The path of the probe library, for the SDK.
inline constexpr const char* kProbeVariable = "WARPGLASS_PROBE";

enum class ApiDetail : uint8_t { kDefault, kAll, kNone };

// What in the program turns capture on. With a trigger, it starts off.
enum class Trigger : uint8_t { kNone, kProfilerApi, kRange };

// The way in which the probe measures CUDA work. CUPTI's engines spoil one another, so a run has
// one.
enum class Engine : uint8_t {
  kTimeline,
  kKernelCounters,
  kRangeCounters,
  kPcSampling,
  kSassMetrics
};

// The texts are NUL-terminated.
struct EnginePlan {
  Engine engine = Engine::kTimeline;
  bool assume_no_peers = false;
  bool counts_memory = false;  // Whether SASS metrics include sectors and wavefronts.
  uint32_t sample_interval_log2 = 0;
  // Counters measure so many launches or ranges in a process; the others so many of each kernel.
  uint64_t most = 0;
  // Ranges take a run of the program for each pass.
  uint32_t run = 0;
  uint32_t runs = 1;
  std::array<char, 1024> folder{};  // For what outlasts a run: unfinished counts, and cubins.
  // For ParseLaunchChoices. With none, PC sampling covers the whole run.
  std::array<char, 16384> choices{};
  std::array<char, 16384> metrics{};  // With commas between them.
};

struct Settings {
  bool use_tsc = false;
  ApiDetail api = ApiDetail::kDefault;
  bool whole_graphs = false;
  bool unified_memory = false;
  bool stacks = false;          // With native frames, for every call.
  bool torch = false;           // Every operator, and Python's frames for every call.
  bool samples_detail = false;  // Both of them for a small share of the calls.
  // A seccomp filter would kill the process for a system call that looks at its other threads.
  bool confined = false;
  int64_t cpu_interval_ns = 0;   // 0 takes no CPU samples.
  bool gate_moves = false;       // A timer or a signal turns capture on and off.
  bool begins_detached = false;  // Outside a window, CUPTI does not even watch the start-up.
  Trigger trigger = Trigger::kNone;
  // A process passes over this many triggers, then obeys `trigger_count` of them (0: all).
  uint64_t trigger_skip = 0;
  uint64_t trigger_count = 0;
  std::array<char, 1024> trigger_range{};  // NUL-terminated.
  EnginePlan plan;
  int64_t call_resolution_ns = 1;  // The recorder rounds the times of calls up to a multiple.
  bool memory = false;             // Every tensor, and a stack for every allocation.
};

}  // namespace wg::wire
