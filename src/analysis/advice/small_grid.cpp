// Long kernels with too few blocks to give each multiprocessor one.
#include <fmt/core.h>

#include "analysis/advice/advice.h"
#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "collectives/operation.h"
#include "store/scan.h"

namespace wg::analysis::explain {
namespace {

constexpr int64_t kShortestNs = 20'000;
constexpr float kMostSpeedUp = 8;
constexpr size_t kMostSmallGrids = 2;

using SmCounts = std::map<int64_t, int64_t>;  // By device.

// The share of the device that a task's grid could use, if that is at most half.
float ShareUsed(const SmCounts& sms, const Process& process, const Task& task) {
  if (task.kind != TaskKind::kKernel || task.duration_ns() < kShortestNs || task.size < 1) return 1;
  const auto count = sms.find(process.streams[task.stream].device);
  if (count == sms.end() || 2 * task.size > static_cast<float>(count->second)) return 1;
  return process.RunsBesideKernel(task) ? 1 : task.size / static_cast<float>(count->second);
}

struct Widen {
  void Begin(size_t index) { process = &context.model.processes[index]; }
  void EditTask(uint32_t, const Task& task, TaskPlan& plan) const {
    if (task.name != name || context.IsTrial(*process, task)) return;
    const double factor = std::max(ShareUsed(sms, *process, task), 1 / kMostSpeedUp);
    plan.duration_ns = static_cast<int64_t>(static_cast<double>(plan.duration_ns) * factor);
  }
  const AdviceContext& context;
  const SmCounts& sms;
  uint32_t name;
  const Process* process = nullptr;
};

struct SmallGridKernel {
  int64_t total_ns = 0;
  double launches = 0;
  bool steady = false;  // If any launch is, the others do not count.
  const Process* process = nullptr;
  const Task* longest = nullptr;
};

int64_t BlockThreads(const Model& model, const Task& task) {
  using store::KernelRow;
  int64_t threads = kNull;
  store::ChunkReader reader(model.selection.trace());
  const auto columns = store::Columns(&KernelRow::name, &KernelRow::end_ns, &KernelRow::block_x,
                                      &KernelRow::block_y, &KernelRow::block_z);
  for (const store::Chunk* chunk : model.selection.Chunks(KernelRow::kTable)) {
    if (threads != kNull || task.start_ns < chunk->min_ns || task.start_ns > chunk->max_ns)
      continue;
    model.selection.ScanChunk<KernelRow>(reader, *chunk, columns, [&](const KernelRow& row) {
      if (row.end_ns != task.end_ns || row.name.id != task.name || row.block_x <= 0) return;
      const auto side = [](int64_t size) { return std::clamp<int64_t>(size, 1, 1 << 20); };
      threads = side(row.block_x) * side(row.block_y) * side(row.block_z);
    });
  }
  return threads;
}

// OpenCL does not say, and most GPUs' warps have 32 threads.
int64_t WarpSize(const Model& model, int64_t device) {
  for (const auto& row : store::ReadAll<store::DeviceRow>(model.selection.trace())) {
    if (row.device == device && row.warp_size > 0) return row.warp_size;
  }
  return 32;
}

Advice ToAdvice(const AdviceContext& context, const SmCounts& sms, const SmallGridKernel& kernel) {
  const Model& model = context.model;
  const Process& process = *kernel.process;
  const Task& task = *kernel.longest;
  const int64_t device = process.streams[task.stream].device, threads = BlockThreads(model, task);
  // One warp is mostly serial by design, and then no speed-up can be promised.
  const bool serial = task.size == 1 && threads != kNull && threads <= WarpSize(model, device);
  const ApiWords& words = context.words();
  Advice advice{
      .kind = "small_grid",
      .on_host = false,
      .title = fmt::format("Give {} more {}s", BriefName(model.Text(task.name)), words.block),
      .evidence = fmt::format("{} took {} with grids such as {}, on a device with {}.",
                              Counted(std::llround(kernel.launches), "launch", "launches"),
                              FormatDuration(kernel.total_ns),
                              Counted(static_cast<int64_t>(task.size), words.block),
                              Counted(sms.at(device), words.multiprocessor)),
      .fix =
          serial
              ? fmt::format("It runs as a single {}. If its work can be split, spread it over many "
                            "{}s; if not, run other kernels beside it.",
                            words.warp, words.block)
              : fmt::format(
                    "Split its work over at least as many {}s as there are {}s, or batch several "
                    "launches. This figure assumes that it then scales, up to eightfold.",
                    words.block, words.multiprocessor),
      .place = model.places[process.calls[task.call].place],
      .count = std::llround(kernel.launches),
      .instance = {task.start_ns, task.end_ns},
      .device = device,
      .process = process.number,
      .kernel = std::string(model.Text(task.name))};
  if (serial) {
    advice.outside_steps = !kernel.steady;
  } else {
    context.SetSaving(context.SavingsOf(Widen{context, sms, task.name}), advice);
  }
  return advice;
}

}  // namespace

void AdviseOnSmallGrids(const AdviceContext& context, std::vector<Advice>& all) {
  const Model& model = context.model;
  SmCounts sms;
  model.selection.Scan<store::DeviceRow>(store::kAllColumns, [&](const store::DeviceRow& device) {
    if (device.sm_count > 0) sms[device.device] = device.sm_count;
  });
  std::map<uint32_t, SmallGridKernel> by_name;
  for (const Process& process : model.processes) {
    for (const Task& task : process.called()) {
      if (ShareUsed(sms, process, task) == 1 || context.IsTrial(process, task)) continue;
      SmallGridKernel& kernel = by_name[task.name];
      const bool steady = context.IsSteady(process, task.call_start_ns);
      if (steady && !kernel.steady) kernel = {.steady = true};
      if (steady != kernel.steady) continue;
      AddTo(kernel.total_ns, process.Weighted(task.duration_ns()));
      kernel.launches += process.weight;
      if (kernel.longest != nullptr && kernel.longest->duration_ns() >= task.duration_ns())
        continue;
      kernel.process = &process;
      kernel.longest = &task;
    }
  }
  std::vector<SmallGridKernel> worst;
  for (const auto& [name, kernel] : by_name) {
    if (kernel.total_ns >= std::max(context.least_ns, kernel.steady ? 0 : context.span_ns / 20) &&
        !collectives::IsCommunication(model.Text(name))) {
      worst.push_back(kernel);
    }
  }
  std::ranges::stable_sort(worst, std::greater(), [](const SmallGridKernel& kernel) {
    return std::pair(kernel.steady, kernel.total_ns);
  });
  worst.resize(std::min(worst.size(), kMostSmallGrids));
  for (const SmallGridKernel& kernel : worst) all.push_back(ToAdvice(context, sms, kernel));
}

}  // namespace wg::analysis::explain
