// Kernels that wait while managed memory comes to the device, fault by fault. A trace with
// `--unified-memory` has the faults, but recording them doubles their cost. In any other, such a
// launch shows by being far slower than the same kernel with the same grid, or by following host
// code that took the pages back.
#include <fmt/core.h>

#include <map>

#include "analysis/advice/advice.h"
#include "analysis/advice/bus_rate.h"
#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "model/job/quantiles.h"

namespace wg::analysis::explain {
namespace {

// Cold caches and a low clock slow a launch by less than this.
constexpr int64_t kLeastSlowDown = 3;
constexpr int64_t kLeastFaultNs = 200'000;
// Assumed: faults move data at no less than this, and a prefetch at least twice as fast as they.
// The first touch of 256 MiB on an H200 ran at 3.6 GB/s.
constexpr double kSlowestFaultBytesPerNs = 0.2;
constexpr double kLeastPrefetchGain = 2;
// The rates between which a whole allocation faults over: 3.6 to 8.4 GB/s on an H100 and an H200.
constexpr double kLeastWholeBytesPerNs = 1, kMostWholeBytesPerNs = 20;
// A kernel that faults varies in its time. In the examples, the middle half of its launches spans
// 5% to 17% of the time, and 1% or less for kernels that only compute.
constexpr int64_t kLeastSpreadPart = 40;

// What the trace says of one process's managed memory.
struct ManagedMemory {
  int64_t first_allocation_ns = kNever;
  double bytes = 0;  // The most that was live at once.
  TimeSpans faults;  // When the device waited for pages, if that was recorded.
  bool has_records = false;
  std::vector<std::pair<int64_t, double>> host_faults;  // Major ones, by their period's start.
};

std::map<int64_t, ManagedMemory> FindManagedMemory(const Selection& selection) {
  using store::AllocationRow;
  using store::MigrationRow;
  std::map<int64_t, ManagedMemory> all;
  std::map<int64_t, double> live_bytes;
  selection.Without(kByTime).Scan<AllocationRow>(
      store::Columns(&AllocationRow::operation, &AllocationRow::time_ns, &AllocationRow::bytes,
                     &AllocationRow::memory, &AllocationRow::process),
      [&](const AllocationRow& row) {
        if (row.memory != "managed" || row.bytes <= 0) return;
        ManagedMemory& memory = all[row.process];
        double& live = live_bytes[row.process];
        live += (row.operation == "free" ? -1 : 1) * static_cast<double>(row.bytes);
        memory.bytes = std::max(memory.bytes, live);
        memory.first_allocation_ns = std::min(memory.first_allocation_ns, row.time_ns);
      });
  std::map<int64_t, std::vector<TimeSpan>> faults;
  selection.Scan<MigrationRow>(store::kAllColumns, [&](const MigrationRow& row) {
    all[row.process].has_records = true;
    if (row.kind != "gpu_fault" || Elapsed(row.start_ns, row.end_ns) <= 0) return;
    std::vector<TimeSpan>& spans = faults[row.process];
    // Faults come in long series, in which the kernel gets nowhere.
    constexpr int64_t kSeriesGapNs = 50'000;
    if (!spans.empty() && row.start_ns >= spans.back().start_ns &&
        row.start_ns - spans.back().end_ns <= kSeriesGapNs) {
      spans.back().Include(row.end_ns);
    } else {
      spans.push_back({row.start_ns, row.end_ns});
    }
  });
  for (auto& [process, spans] : faults) all[process].faults = TimeSpans(std::move(spans));
  if (all.empty()) return all;
  selection.Scan<store::SampleRow>(store::kAllColumns, [&](const store::SampleRow& row) {
    const auto memory = all.find(row.process);
    if (row.name == "major_faults" && memory != all.end())
      memory->second.host_faults.emplace_back(row.time_ns, row.value);
  });
  return all;
}

// Whether all the managed memory would fault over to the device in about that time.
bool FitsAllPages(const ManagedMemory& memory, double time_ns) {
  return memory.bytes >= kLeastWholeBytesPerNs * time_ns &&
         memory.bytes <= kMostWholeBytesPerNs * time_ns;
}

// Whether the host faults pages back in every step, so that no launch shows the kernel's own time.
bool HostTakesPagesBack(const AdviceContext& context, const ManagedMemory& memory) {
  double faults = 0;
  for (const auto& [time_ns, count] : memory.host_faults) {
    if (time_ns >= context.steady.start_ns && time_ns < context.steady.end_ns) faults += count;
  }
  return context.loop != nullptr && faults >= static_cast<double>(context.loop->steady_steps);
}

struct FaultedLaunch {
  size_t process;  // Into Model::processes.
  uint32_t task;
  int64_t lost_ns;
  int64_t prefetch_ns;
  bool guessed;  // No launch shows how long the kernel takes without faults.
};

// In the model's order.
std::vector<FaultedLaunch> FindFaultedLaunches(const AdviceContext& context, BusRate rate,
                                               const std::map<int64_t, ManagedMemory>& managed) {
  std::vector<FaultedLaunch> found;
  for (size_t index = 0; index < context.model.processes.size(); ++index) {
    const Process& process = context.model.processes[index];
    const auto known = managed.find(process.number);
    if (known == managed.end()) continue;
    const ManagedMemory& memory = known->second;
    const auto key_of = [](const Task& task) {
      return Key<2>{task.name, static_cast<int64_t>(std::min(task.size, 1e18F))};
    };
    KeyMap<2, Quantiles> durations;
    for (const Task& task : process.called()) {
      if (task.computes()) durations[key_of(task)].Add(task.duration_ns());
    }
    KeyMap<2, int64_t> warm_ns, spread_ns;
    for (auto each = durations.begin(); each != durations.end(); ++each) {
      warm_ns[each->first] = each.value().Percentile(25, 0);
      spread_ns[each->first] = each.value().Percentile(75, 0) - warm_ns[each->first];
    }

    // Each launch may also touch a new piece, with the host far ahead.
    double all_excess_ns = 0;
    for (const Task& task : process.called()) {
      if (task.computes() && task.duration_ns() / kLeastSlowDown > warm_ns[key_of(task)])
        all_excess_ns += static_cast<double>(task.duration_ns() - warm_ns[key_of(task)]);
    }
    const bool piece_by_piece = FitsAllPages(memory, all_excess_ns);
    const bool every_step = !memory.has_records && HostTakesPagesBack(context, memory);

    // The host can touch the data only while the device has nothing to do. After that, the first
    // launch of each kernel may fault.
    KeyMap<2, int64_t> last_rounds;
    int64_t round = 1, busy_until_ns = -kNever;
    for (uint32_t i = 0; i < process.called_tasks; ++i) {
      const Task& task = process.tasks[i];
      round += task.call_start_ns > busy_until_ns;
      busy_until_ns = std::max(busy_until_ns, task.end_ns);
      if (!task.computes() || context.IsTrial(process, task)) continue;
      const bool first = std::exchange(last_rounds[key_of(task)], round) != round;
      const int64_t usual_ns = warm_ns[key_of(task)], excess_ns = task.duration_ns() - usual_ns;
      const bool stands_out = task.duration_ns() / kLeastSlowDown > usual_ns;
      int64_t lost_ns = memory.faults.Within({task.start_ns, task.end_ns});
      bool guessed = false;
      if (memory.has_records
              ? lost_ns > 0 && stands_out
              : (first || piece_by_piece) && stands_out &&
                    task.start_ns > memory.first_allocation_ns &&
                    static_cast<double>(excess_ns) * kSlowestFaultBytesPerNs <= memory.bytes) {
        lost_ns = excess_ns;
      } else if (every_step && first && spread_ns[key_of(task)] > usual_ns / kLeastSpreadPart &&
                 FitsAllPages(memory, static_cast<double>(task.duration_ns()))) {
        lost_ns = task.duration_ns() - task.duration_ns() / 10;  // The rest is left for its work.
        guessed = true;
      }
      if (lost_ns < kLeastFaultNs) continue;
      double prefetch_ns = static_cast<double>(lost_ns) / kLeastPrefetchGain;
      if (memory.bytes > 0) prefetch_ns = std::min(prefetch_ns, memory.bytes / rate.bytes_per_ns);
      found.push_back({index, i, lost_ns, static_cast<int64_t>(prefetch_ns), guessed});
    }
  }
  return found;
}

class PrefetchPages {
 public:
  explicit PrefetchPages(std::span<const FaultedLaunch> launches) : rest_(launches) {}

  void Begin(size_t process) {
    rest_ = std::ranges::equal_range(rest_, process, {}, &FaultedLaunch::process);
  }
  void EditTask(uint32_t index, const Task&, TaskPlan& plan) {
    if (rest_.empty() || rest_.front().task != index) return;
    plan.duration_ns -=
        std::min(plan.duration_ns, rest_.front().lost_ns - rest_.front().prefetch_ns);
    rest_ = rest_.subspan(1);
  }

 private:
  std::span<const FaultedLaunch> rest_;
};

}  // namespace

void AdviseOnPageFaults(const AdviceContext& context, std::vector<Advice>& all) {
  const Model& model = context.model;
  const std::map<int64_t, ManagedMemory> managed = FindManagedMemory(model.selection);
  if (managed.empty()) return;
  const BusRate rate = PinnedRate(model);
  std::vector<FaultedLaunch> launches = FindFaultedLaunches(context, rate, managed);
  if (launches.empty()) return;
  Advice advice{.kind = "page_faults", .on_host = false};
  context.SetSaving(context.SavingsOf(PrefetchPages(launches)), advice);
  std::erase_if(launches, [&](const FaultedLaunch& launch) {
    const Process& process = model.processes[launch.process];
    return !advice.outside_steps &&
           !context.IsSteady(process, process.tasks[launch.task].call_start_ns);
  });
  if (launches.empty()) return;

  int64_t lost_ns = 0, prefetch_ns = 0;
  double count = 0;
  for (const FaultedLaunch& launch : launches) {
    const Process& process = model.processes[launch.process];
    AddTo(lost_ns, process.Weighted(launch.lost_ns));
    AddTo(prefetch_ns, process.Weighted(launch.prefetch_ns));
    count += process.weight;
  }
  const FaultedLaunch& worst = *std::ranges::max_element(launches, {}, &FaultedLaunch::lost_ns);
  const Process& process = model.processes[worst.process];
  const Task& task = process.tasks[worst.task];
  advice.count = std::max<int64_t>(std::llround(count), 1);
  advice.kernel = model.Text(task.name);
  advice.title = fmt::format("Prefetch the managed memory that {} uses", BriefName(advice.kernel));
  advice.evidence =
      managed.at(process.number).has_records
          ? fmt::format("{} waited {} for page faults on managed memory.",
                        Counted(advice.count, "launch", "launches"), FormatDuration(lost_ns))
      : worst.guessed
          ? fmt::format(
                "The host takes pages of managed memory back in every step, so {} had to fault "
                "them in again. None shows how long the kernel's own work takes. This figure "
                "assumes a tenth of its time, so it is the most to gain: a kernel that computes "
                "much gains little.",
                Counted(advice.count, "launch", "launches"))
          : fmt::format(
                "{} took about {} longer than with the data on the GPU, after the host {} managed "
                "memory. That points to page faults, which `warpglass trace --unified-memory` "
                "would confirm.",
                Counted(advice.count, "launch", "launches"), FormatDuration(lost_ns),
                HostTakesPagesBack(context, managed.at(process.number)) ? "had taken back pages of"
                                                                        : "could have touched");
  advice.fix = fmt::format(
      "Call {} on the data, in the kernel's stream, before this launch; or fill "
      "the data on the GPU. This figure allows {} for the prefetch.",
      context.words().prefetch, FormatDuration(prefetch_ns));
  if (HostTakesPagesBack(context, managed.at(process.number))) {
    // The host needs its sync, and its own work is slow for the same reason.
    advice.explains = {"needless_sync", "host_work"};
    advice.fix +=
        " The host faults too: prefetching to the CPU before it uses the data saves more.";
  }
  advice.stalled_ns = advice.outside_steps ? 0 : lost_ns;
  advice.place = model.places[process.calls[task.call].place];
  advice.instance = {task.start_ns, task.end_ns};
  advice.device = process.streams[task.stream].device;
  advice.process = process.number;
  all.push_back(std::move(advice));
}

}  // namespace wg::analysis::explain
