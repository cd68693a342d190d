#include "record/inspect/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace wg::record {
namespace {

using Variants = std::map<size_t, MeasuredKernel>;  // By fingerprint.

constexpr double kNotableDifference = 0.1;

// Samples do not say who called a function, so its callers share them by their time.
double ShareOfCallee(const KernelCode& code, const std::string& callee,
                     const ProcessHarvest& process, CodeLibrary& library) {
  double all_ns = 0;
  for (const auto& [symbol, times] : process.times) {
    if (code.cubin->FindFunction(symbol) != nullptr &&
        library.Find(code.checksum, symbol).StartOf(callee)) {
      all_ns += static_cast<double>(times.gpu_ns);
    }
  }
  return all_ns > 0 ? static_cast<double>(process.times.at(code.symbol).gpu_ns) / all_ns : 1;
}

void Gather(const std::string& symbol, const ProcessHarvest& process, bool counts,
            CodeLibrary& library, InspectionNotes& notes, Variants& variants) {
  std::set<uint32_t> cubins;
  for (const auto& [function, figures] : process.harvest.functions) {
    if (function.symbol == symbol) cubins.insert(function.cubin);
  }
  for (const auto& [function, figures] : process.harvest.functions) {
    if (!cubins.contains(function.cubin)) continue;
    const KernelCode& code = library.Find(function.cubin, symbol);
    const std::optional<uint64_t> start = code.StartOf(function.symbol);
    const bool is_own = start && (code.parts.size() < 2 || *start < code.parts[1].base);
    // A launch's counts are its own. Its samples may still include the last of an earlier one.
    if (!start || (!function.kernel.empty() && function.kernel != symbol && (counts || !is_own))) {
      continue;
    }
    const double share = is_own || !function.kernel.empty()
                             ? 1
                             : ShareOfCallee(code, function.symbol, process, library);
    if (share < 1) {
      notes.Count({kInfo, "shared_function",
                   "Several kernels call one function that is not inlined. They share its samples "
                   "by their time; --kernels with launch numbers tells them apart."});
    }
    MeasuredKernel& kernel = variants[code.fingerprint];
    if (kernel.code == nullptr) kernel.code = &code;
    for (const auto& [name, series] : figures.series) {
      auto& sums = (counts ? kernel.counts : kernel.samples)[name];
      for (const auto& [offset, value] : series) {
        // A warp that has exited is seen past its EXIT.
        const uint32_t past = name == "drain" ? std::min(offset, symbols::kInstructionBytes) : 0;
        sums[*start + offset - past] +=
            share == 1 ? value : std::llround(share * static_cast<double>(value));
      }
    }
    if (counts && function.symbol == symbol) {
      const auto add = [](int64_t& sum, uint64_t value) {
        sum = std::max<int64_t>(sum, 0) + static_cast<int64_t>(value);
      };
      add(kernel.inspection.counted_launches, figures.launches);
      add(kernel.inspection.counted_threads, figures.threads);
    }
  }
}

int64_t SamplesOf(const MeasuredKernel& kernel) {
  uint64_t sum = 0;
  for (const auto& [reason, series] : kernel.samples) {
    for (const auto& [address, samples] : series) sum += samples;
  }
  return static_cast<int64_t>(sum);
}

void SetTimes(const KernelTimes& times, store::InspectionRow& row) {
  if (times.launches == 0) return;
  row.launches = times.launches;
  row.gpu_ns = times.gpu_ns;
  row.cycles = times.cycles / static_cast<double>(times.launches);
  if (std::isnan(row.cycles)) return;
  row.cycles_method = times.clock_was_read
                          ? "time x the clock that NVML read, less tracing's instructions"
                          : "time x the peak clock, less tracing's instructions";
}

void CheckTypical(const wire::Harvest::Launches& all, const store::InspectionRow& row,
                  InspectionNotes& notes) {
  if (row.counted_launches <= 0 || all.threads == 0) return;
  const double counted =
      static_cast<double>(row.counted_threads) / static_cast<double>(row.counted_launches);
  const double usual = static_cast<double>(all.threads) / static_cast<double>(all.count);
  if (std::abs(counted / usual - 1) < kNotableDifference) return;
  notes.Count({kWarning, "launches_vary",
               fmt::format("The counted launches of a kernel are not typical: those of {} have "
                           "{:.0f} threads on average, and the sampled ones {:.0f}. Raise "
                           "--max-launches, or choose launches with --kernels.",
                           NameInNote(row.kernel.view), counted, usual)});
}

}  // namespace

std::vector<MeasuredKernel> VariantsOf(const std::string& symbol, const ProcessHarvest* sampled,
                                       const ProcessHarvest* counted, CodeLibrary& library,
                                       InspectionNotes& notes) {
  Variants variants;
  if (sampled != nullptr) Gather(symbol, *sampled, false, library, notes, variants);
  if (counted != nullptr) Gather(symbol, *counted, true, library, notes, variants);
  const ProcessHarvest& first = sampled != nullptr ? *sampled : *counted;
  const KernelTimes& times = first.times.at(symbol);
  if (variants.empty() && times.launches > 0) {
    notes.Count({kInfo, "kernel_not_sampled",
                 fmt::format("{} has neither samples nor counts.", times.name)});
  }
  if (variants.size() > 1 && sampled != nullptr) {
    notes.Count({kInfo, "kernel_has_variants",
                 fmt::format("{} names different pieces of code, whose launches cannot be told "
                             "apart. They have shares and counts, but no cycles.",
                             times.name)});
  }

  std::vector<MeasuredKernel> kernels;
  for (auto& [fingerprint, kernel] : variants) {
    store::InspectionRow& row = kernel.inspection;
    row.kernel = times.name;
    row.process = first.process;
    row.device = times.device;
    if (kernel.code->cubin != nullptr) row.architecture = kernel.code->cubin->architecture();
    if (sampled != nullptr) row.samples = SamplesOf(kernel);
    if (variants.size() == 1) SetTimes(times, row);
    const auto all = first.harvest.kernels.find(symbol);
    if (variants.size() == 1 && all != first.harvest.kernels.end() && all->second.chosen.empty()) {
      CheckTypical(all->second, row, notes);
    }
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace wg::record
