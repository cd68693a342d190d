#include "analysis/inspect/kernel.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "analysis/inspect/variants.h"
#include "base/text.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

using store::kAllColumns;

// A chain of this many loads, each of which gives the next its address, is a chase.
constexpr int kChasedLoads = 3;
constexpr double kFewestIssueSamples = 50;

// One process's rows.
struct Stored {
  store::InspectionRow inspection;
  std::map<int64_t, store::InstructionRow> instructions;
  std::vector<store::StallRow> stalls;
  std::map<std::pair<int64_t, int64_t>, SourceLine> call_sites;  // By address and depth.
};

double OrZero(int64_t count) { return static_cast<double>(std::max<int64_t>(count, 0)); }

bool IsToolkitHeader(std::string_view file) {
  const std::string_view name = FileName(file);
  return Matches("*/targets/*/include/*", file) || Matches("*/cuda*/include/*", file) ||
         Matches("*/cu1*/include/*", file) || Matches("sm_*.hpp", name) ||
         Matches("device_*functions.h*", name) || Matches("cuda_*.hpp", name) ||
         Matches("*/triton/language/*", file);
}

std::map<std::pair<int64_t, int64_t>, Stored> Read(const Selection& selection) {
  std::map<std::pair<int64_t, int64_t>, Stored> all;
  selection.Scan<store::InspectionRow>(kAllColumns, [&](const store::InspectionRow& row) {
    if (selection.PassesKernelName(row.kernel.view)) all[{row.process, row.code}].inspection = row;
  });
  const auto scan = [&]<class Row>(Row, auto take) {
    selection.Scan<Row>(kAllColumns, [&](const Row& row) {
      const auto stored = all.find({row.process, row.code});
      if (stored != all.end()) take(stored->second, row);
    });
  };
  scan(store::InstructionRow(), [](Stored& to, auto& row) { to.instructions[row.address] = row; });
  scan(store::StallRow(), [](Stored& to, auto& row) { to.stalls.push_back(row); });
  scan(store::CallSiteRow(), [](Stored& to, auto& row) {
    to.call_sites[{row.address, row.depth}] = {row.file.view, row.line};
  });
  return all;
}

bool SameCode(const Stored& left, const Stored& right) {
  return std::ranges::equal(left.instructions, right.instructions, [](auto& a, auto& b) {
    return a.first == b.first && a.second.text.id == b.second.text.id &&
           a.second.line == b.second.line;
  });
}

bool ChasesPointers(const Stored& stored, const store::InstructionRow& load) {
  const store::InstructionRow* last = &load;
  for (int loads = 1; loads < kChasedLoads; ++loads) {
    const auto earlier = stored.instructions.find(last->address_load);
    // A base pointer that is loaded once for many accesses holds none of them up.
    if (earlier == stored.instructions.end() ||
        OrZero(earlier->second.executions) * 2 < OrZero(load.executions)) {
      return false;
    }
    last = &earlier->second;
  }
  return true;
}

void AddFigures(const Stored& stored, double launches, InspectedKernel& kernel) {
  std::map<int64_t, InspectedInstruction*> by_address;
  for (InspectedInstruction& it : kernel.instructions) {
    by_address[it.row.address] = &it;
    const store::InstructionRow& row = stored.instructions.at(it.row.address);
    if (launches == 0) continue;
    it.executions += OrZero(row.executions) / launches;
    it.threads += OrZero(row.thread_executions) / launches;
    it.enabled_threads += OrZero(row.enabled_executions) / launches;
    it.sectors += OrZero(row.sectors) / launches;
    it.ideal_sectors += OrZero(row.ideal_sectors) / launches;
    it.wavefronts += OrZero(row.wavefronts) / launches;
    it.ideal_wavefronts += OrZero(row.ideal_wavefronts) / launches;
  }
  for (const store::StallRow& stall : stored.stalls) {
    const auto charged = by_address.find(OrElse(stall.cause_address, stall.address));
    if (charged != by_address.end())
      charged->second->stalls[stall.reason.view] += OrZero(stall.samples);
    if (stall.reason == "selected") kernel.issue_samples += OrZero(stall.samples);
  }
}

// Instructions divide evenly only once they are added up.
double ExecutionsOf(const Stored& stored) {
  double sum = 0;
  for (const auto& [address, row] : stored.instructions) sum += OrZero(row.executions);
  return sum;
}

InspectedKernel Merge(const std::vector<const Stored*>& group) {
  const Stored& first = *group[0];
  InspectedKernel kernel{.name = first.inspection.kernel.view,
                         .architecture = first.inspection.architecture.view,
                         .mode = first.inspection.mode.view};
  for (const auto& [address, row] : first.instructions) {
    InspectedInstruction& it = kernel.instructions.emplace_back(InspectedInstruction{row});
    if (!row.file.empty()) it.places.push_back({row.file.view, row.line});
    for (auto site = first.call_sites.lower_bound({address, kNull});
         site != first.call_sites.end() && site->first.first == address; ++site) {
      it.places.push_back(site->second);
    }
    it.chases_pointers = ChasesPointers(first, row);
  }
  double cycles = 0, executions = 0;
  int64_t threads = kNull;
  for (const Stored* stored : group) {
    const store::InspectionRow& row = stored->inspection;
    AddTo(kernel.launches, row.launches);
    AddTo(kernel.gpu_ns, row.gpu_ns);
    AddTo(kernel.samples, row.samples);
    AddTo(kernel.counted_launches, row.counted_launches);
    AddTo(threads, row.counted_threads);
    if (row.launches > 0) cycles += row.cycles * OrZero(row.launches);
    executions += ExecutionsOf(*stored);
  }
  if (kernel.launches > 0) kernel.cycles = cycles / OrZero(kernel.launches);
  if (kernel.counted_launches > 0) kernel.executions = executions / OrZero(kernel.counted_launches);
  if (threads > 0) kernel.threads = Ratio(threads, kernel.counted_launches);
  for (const Stored* stored : group) AddFigures(*stored, OrZero(kernel.counted_launches), kernel);
  return kernel;
}

// By the id of a kernel's name: how many of its warps fit on its GPU at once.
std::map<uint32_t, double> ResidentWarps(const store::Trace& trace) {
  std::map<int64_t, double> device_warps;
  for (const auto& device : store::ReadAll<store::DeviceRow>(trace)) {
    device_warps[device.device] = OrZero(device.sm_count) * OrZero(device.threads_per_sm) /
                                  std::max(1.0, OrZero(device.warp_size));
  }
  using store::KernelRow;
  std::map<uint32_t, double> warps;
  store::Scan<KernelRow>(
      trace, store::Columns(&KernelRow::name, &KernelRow::device, &KernelRow::occupancy),
      [&](const KernelRow& row) {
        if (row.occupancy > 0) warps[row.name.id] = row.occupancy * device_warps[row.device];
      });
  return warps;
}

// An instruction takes a cycle to issue, so the share of the samples in which a warp issued gives
// the warps' cycles, whatever the occupancy. Where those are too few, the GPU is taken to be full.
void EstimateWarpCycles(const store::Trace& trace, std::vector<InspectedKernel>& kernels) {
  std::optional<std::map<uint32_t, double>> resident;
  for (InspectedKernel& kernel : kernels) {
    if (!(kernel.executions > 0) || kernel.samples <= 0) continue;
    if (kernel.issue_samples >= kFewestIssueSamples) {
      kernel.warp_cycles = kernel.executions * OrZero(kernel.samples) / kernel.issue_samples;
      continue;
    }
    if (!resident) resident = ResidentWarps(trace);
    const InspectedInstruction& entry = kernel.instructions[0];
    const double warps = std::min((*resident)[entry.row.kernel.id], entry.executions);
    if (warps > 0) kernel.warp_cycles = warps * kernel.cycles;
  }
}

}  // namespace

SourceLine InspectedInstruction::own_line() const {
  const auto own = std::ranges::find_if(places, [](const SourceLine& place) {
    return place.line != kNull && !IsToolkitHeader(place.file);
  });
  return own != places.end() ? *own : places.empty() ? SourceLine() : places.back();
}

std::vector<InspectedKernel> InspectedKernels(const Selection& selection) {
  const auto all = Read(selection);
  std::map<std::string_view, std::vector<std::vector<const Stored*>>> by_name;
  for (const auto& entry : all) {
    const Stored& stored = entry.second;
    auto& groups = by_name[stored.inspection.kernel.view];
    const auto same = std::ranges::find_if(
        groups, [&](const auto& group) { return SameCode(*group[0], stored); });
    (same != groups.end() ? *same : groups.emplace_back()).push_back(&stored);
  }
  std::vector<InspectedKernel> kernels;
  for (const auto& [name, groups] : by_name) {
    for (const auto& group : groups) kernels.push_back(Merge(group));
  }
  EstimateWarpCycles(selection.trace(), kernels);
  MatchVariants(selection.trace(), kernels);
  // Variants have no times. Samples stand for time too, though only on a full GPU.
  const bool timed = std::ranges::all_of(kernels, [](auto& it) { return it.gpu_ns != kNull; });
  std::ranges::stable_sort(kernels, std::greater(), [&](const InspectedKernel& it) {
    return std::tuple(it.in_use.value_or(true), timed ? it.gpu_ns : it.samples,
                      it.executions > 0 ? it.executions : 0);
  });
  std::map<std::string_view, int64_t> variants;
  for (InspectedKernel& kernel : kernels) kernel.variant = ++variants[kernel.name];
  return kernels;
}

std::map<SourceLine, std::string_view> SourceTexts(const Selection& selection) {
  std::map<SourceLine, std::string_view> texts;
  selection.Scan<store::SourceLineRow>(kAllColumns, [&](const store::SourceLineRow& row) {
    texts.try_emplace({row.file.view, row.line}, row.text.view);
  });
  return texts;
}

}  // namespace wg::analysis
