// The results of `warpglass inspect`, which travel in the results lane as any others do. Each
// record adds to a process's totals. The recorder saves those, as the same records, for after the
// last run.
#pragma once

#include <fmt/core.h>

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "wire/record_view.h"

namespace wg::wire {

// The text of these two is the kernel's symbol.
struct KernelLaunches {
  static constexpr Kind kKind = Kind::kKernelLaunches;
  Header header;
  uint32_t first_correlation;
  uint64_t count;
  uint64_t threads;
};
struct ChosenLaunch {
  static constexpr Kind kKind = Kind::kChosenLaunch;
  Header header;
  uint32_t correlation;
};

// Says what the lane's next CodeCounts are of. Its text is the name of the series, the function's
// symbol and the kernel's, with a NUL between them.
struct CodeSeries {
  static constexpr Kind kKind = Kind::kCodeSeries;
  Header header;
  uint32_t cubin;
  uint64_t launches;
  uint64_t threads;
  Flag is_the_kernel;  // Then the symbol, which may be long, is given once.
};
struct CodeCount {
  static constexpr Kind kKind = Kind::kCodeCount;
  Header header;
  uint32_t offset;
  uint64_t value;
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

// What one process has measured in one pass.
struct Harvest {
  // A kernel's launches, other than through graphs.
  struct Launches {
    void Add(const KernelLaunches& more) {
      if (count == 0) first_correlation = more.first_correlation;
      count += more.count;
      threads += more.threads;
    }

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

  // False for a record of another kind. `series` is where the lane's CodeCounts go; it is null at
  // first and after a gap.
  bool Add(const RecordView& record, Series*& series) {
    if (record.kind == Kind::kCodeCount) {
      const auto count = record.As<CodeCount>();
      if (series != nullptr) (*series)[count.offset] += count.value;
    } else if (record.kind == Kind::kCodeSeries) {
      const auto of = record.As<CodeSeries>();
      std::string_view text = record.TextAfter<CodeSeries>();
      const std::string name(TakeUntil(text, '\0')), symbol(TakeUntil(text, '\0'));
      Figures& figures =
          functions[{of.cubin, symbol, of.is_the_kernel != 0 ? symbol : std::string(text)}];
      figures.launches += of.launches;
      figures.threads += of.threads;
      series = &figures.series[name];
    } else if (record.kind == Kind::kKernelLaunches) {
      const auto more = record.As<KernelLaunches>();
      kernels[std::string(record.TextAfter<KernelLaunches>())].Add(more);
    } else if (record.kind == Kind::kChosenLaunch) {
      kernels[std::string(record.TextAfter<ChosenLaunch>())].chosen.push_back(
          record.As<ChosenLaunch>().correlation);
    } else {
      return false;
    }
    return true;
  }

  // `lane` is like a LaneWriter.
  template <class Lane>
  void WriteTo(Lane& lane) const {
    for (const auto& [symbol, all] : kernels) {
      lane.Write(KernelLaunches{{}, all.first_correlation, all.count, all.threads}, symbol);
      for (const uint32_t correlation : all.chosen)
        lane.Write(ChosenLaunch{{}, correlation}, symbol);
    }
    for (const auto& [function, figures] : functions) {
      const bool is_the_kernel = function.symbol == function.kernel;
      CodeSeries of{{}, function.cubin, figures.launches, figures.threads, is_the_kernel};
      for (const auto& [name, series] : figures.series) {
        lane.Write(of,
                   name + '\0' + function.symbol + '\0' + (is_the_kernel ? "" : function.kernel));
        of.launches = of.threads = 0;  // They count once for the function.
        for (const auto& [offset, value] : series) lane.Write(CodeCount{{}, offset, value});
      }
    }
  }

  std::map<std::string, Launches> kernels;  // By symbol.
  std::map<Function, Figures> functions;
};

// Cubins can outweigh a ring, so the probe puts them in the plan's folder. One is known by the low
// half of CUPTI's checksum, which is all that counts come with.
inline std::string CubinPath(std::string_view folder, uint32_t cubin) {
  return fmt::format("{}/{:08x}.cubin", folder, cubin);
}

inline std::string HarvestPath(std::string_view folder, Engine engine, int64_t process) {
  return fmt::format("{}/{}.{}", folder, engine == Engine::kPcSampling ? "samples" : "counts",
                     process);
}

}  // namespace wg::wire
