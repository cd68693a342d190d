#include "generate/stretch.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace wg::generate {
namespace {

using store::kNull;

constexpr std::array<std::string_view, 10> kAxes = {"procs",    "threads", "streams", "knames",
                                                    "rnames",   "async",   "depth",   "handover",
                                                    "backward", "day"};
constexpr int64_t kStartNs = 4'000'000'000'000;
constexpr int64_t kDayNs = 86'400'000'000'000;
constexpr int64_t kLaunchesPerSync = 10;
constexpr int64_t kFirstId = 1000;  // Of processes and threads.
constexpr int64_t kOtherThread = 1;
constexpr int64_t kAutogradThread = 2;

class Stretcher {
 public:
  Stretcher(const StretchOptions& options, store::RowSink& sink) : options_(options), sink_(sink) {}

  void Write() {
    Define();
    for (int64_t i = 0; i < options_.launches; ++i) {
      const int64_t group = i / kLaunchesPerSync;
      process_ = group % CountOf("procs");
      thread_ = kFirstId + process_ + group % CountOf("threads");
      now_ns_ += period_ns_;
      AddLaunch(i, 7 + group % CountOf("streams"));
      AddRange(i);
      if (i % kLaunchesPerSync == kLaunchesPerSync - 1) AddSync();
      if (Has("depth")) Nest(i);
    }
    sink_.Add(store::RunRow{.name = "stretched",
                            .start_ns = kStartNs,
                            .end_ns = std::max(last_ns_, now_ns_ + 20'000),
                            .host = "node0",
                            .source = "generate_trace",
                            .exit_code = 0});
  }

 private:
  bool Has(std::string_view axis) const { return std::ranges::count(options_.axes, axis) > 0; }
  int64_t CountOf(std::string_view axis) const {
    return Has(axis) ? std::max<int64_t>(options_.launches / kLaunchesPerSync, 1) : 1;
  }

  void Define() {
    sink_.Add(store::DeviceRow{.device = 0,
                               .name = "Made-up GPU",
                               .api = "cuda",
                               .host = "node0",
                               .compute_major = 9,
                               .compute_minor = 0,
                               .sm_count = 132});
    for (int64_t process = 0; process < CountOf("procs"); ++process) {
      sink_.Add(store::ProcessRow{
          .process = process, .pid = kFirstId + process, .name = "python", .host = "node0"});
      for (int64_t i = 0; i < (Has("procs") ? 1 : CountOf("threads")); ++i) {
        const int64_t thread =
            kFirstId + process + (Has("procs") ? process % CountOf("threads") : i);
        sink_.Add(store::ThreadRow{process, thread, "worker"});
        if (Has("backward"))
          sink_.Add(store::OriginRow{process, thread, "backward", kNull, thread});
      }
    }
  }

  int64_t AddCall(std::string_view name, int64_t thread, int64_t start_ns, int64_t end_ns) {
    sink_.Add(store::CallRow{name, start_ns, end_ns, "runtime", process_, thread, ++calls_, 0, 0});
    return calls_;
  }

  void AddLaunch(int64_t i, int64_t stream) {
    const std::string name = Has("knames") ? fmt::format("void triton_poi_fused_{}(float*, int)", i)
                                           : fmt::format("void k{}(float*)", i % 20);
    const int64_t thread = Has("backward") ? kAutogradThread : thread_;
    const int64_t call = AddCall("cudaLaunchKernel", thread, now_ns_ + 100, now_ns_ + 3000);
    sink_.Add(store::KernelRow{.name = name,
                               .call_start_ns = now_ns_ + 100,
                               .start_ns = now_ns_ + 5000,
                               .end_ns = now_ns_ + 9000 + i % 97,
                               .device = 0,
                               .stream = stream,
                               .process = process_,
                               .thread = thread,
                               .call = "cudaLaunchKernel",
                               .correlation = call,
                               .origin = Has("backward") ? thread_ : kNull,
                               .grid_x = 128,
                               .grid_y = 1,
                               .grid_z = 1,
                               .block_x = 128,
                               .block_y = 1,
                               .block_z = 1,
                               .registers = 32});
  }

  void AddRange(int64_t i) {
    const std::string name =
        Has("rnames") || Has("async") ? fmt::format("request {}", i) : fmt::format("op{}", i % 5);
    last_ns_ = now_ns_ + (Has("async") ? options_.open * period_ns_ + 50 : 3500);
    const int64_t end_thread = Has("handover") ? kOtherThread : kNull;
    sink_.Add(store::RangeRow{name, now_ns_, last_ns_, process_, thread_, end_thread, "range"});
  }

  void AddSync() {
    const int64_t start_ns = now_ns_ + 4000, end_ns = now_ns_ + 10'000;
    const int64_t call = AddCall("cudaDeviceSynchronize", thread_, start_ns, end_ns);
    sink_.Add(store::SyncRow{.kind = "device",
                             .start_ns = start_ns,
                             .end_ns = end_ns,
                             .device = 0,
                             .process = process_,
                             .thread = thread_,
                             .correlation = call});
  }

  // Opens a level at each launch until all are open, and closes them as many launches later.
  void Nest(int64_t i) {
    const int64_t depth = 2 * options_.open;
    if (std::ssize(levels_) < depth) levels_.push_back(now_ns_ - 100);
    if ((i + 1) % (2 * depth) != 0 && i + 1 != options_.launches) return;
    for (; !levels_.empty(); levels_.pop_back()) {
      const std::string name = fmt::format("level {}", levels_.size());
      const int64_t end_ns = now_ns_ + 19'000 - std::ssize(levels_) * 8000 / depth;
      sink_.Add(store::RangeRow{name, levels_.back(), end_ns, process_, thread_, kNull, "range"});
    }
  }

  const StretchOptions& options_;
  store::RowSink& sink_;
  const int64_t period_ns_ = Has("day") ? kDayNs / options_.launches : 20'000;
  int64_t now_ns_ = kStartNs;
  int64_t last_ns_ = kStartNs;
  int64_t process_ = 0;
  int64_t thread_ = 0;
  int64_t calls_ = 0;
  std::vector<int64_t> levels_;  // The starts of the open ones.
};

}  // namespace

void GenerateStretched(const StretchOptions& options, store::RowSink& sink) {
  for (const std::string& axis : options.axes) {
    if (std::ranges::count(kAxes, axis) == 0) {
      throw UsageError("there is no axis '{}'.\n  There are {}.", axis, fmt::join(kAxes, ", "));
    }
  }
  if (options.launches < 1 || options.open < 1) {
    throw UsageError("the launches and the open ranges must be 1 or more.");
  }
  Stretcher(options, sink).Write();
}

}  // namespace wg::generate
