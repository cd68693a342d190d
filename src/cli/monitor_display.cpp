#include "cli/monitor_display.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace wg::cli {
namespace {

constexpr int64_t kLinesUnderHeading = 20;
constexpr auto kLine =
    "{:>6} {:>3} {:>4} {:>5} {:>7} {:>9} {:>5} {:>7} {:>9} {:>11} {:>7} {:>4} {:>3}";

std::string Figure(double value, double unit, int decimals = 0) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value / unit, decimals);
}

}  // namespace

void MonitorDisplay::Write(store::TableId table, const void* row, store::Revision revision) {
  TerminalFrontEnd::Write(table, row, revision);
  if (table == store::TableId::diagnostics) {
    const auto& diagnostic = *static_cast<const store::DiagnosticRow*>(row);
    if (revision.open && told_.emplace(diagnostic.message.view).second) {
      Tell(diagnostic.message.view);
    }
  } else if (table == store::TableId::samples) {
    const auto& sample = *static_cast<const store::SampleRow*>(row);
    if (!devices_.empty() && !devices_.contains(sample.device)) return;
    recent_.Add(sample);
    auto& state = state_[sample.device];
    if (sample.source == "nvml") state[std::string(sample.name.view)] = sample.value;
  }
}

void MonitorDisplay::OnProgress(const record::Progress& progress) {
  const int64_t seconds = progress.elapsed_ns / os::kSecondNs;
  if (std::exchange(shown_seconds_, seconds) == seconds) return;
  std::string text;
  for (const auto& [device, state] : state_) {
    if (lines_++ % kLinesUnderHeading == 0) {
      text += fmt::format(kLine, "time", "gpu", "sm%", "occ%", "tensor%", "dram GB/s", "dram%",
                          "l2 GB/s", "pcie GB/s", "nvlink GB/s", "mem GiB", "W", "C") +
              "\n";
    }
    const auto nvml = [&state = state](std::string_view name) {
      const auto found = state.find(name);
      return found == state.end() ? store::kNullReal : found->second;
    };
    const analysis::DeviceFigures now = recent_.FiguresOf(device);
    text += fmt::format(kLine, fmt::format("{}s", seconds), device, Figure(now.sm_share, 0.01),
                        Figure(now.occupancy, 0.01), Figure(now.tensor_share, 0.01),
                        Figure(now.dram_rate, 1e9, 1), Figure(now.dram_share, 0.01),
                        Figure(now.l2_rate, 1e9), Figure(now.pcie_rate, 1e9, 1),
                        Figure(now.nvlink_rate, 1e9, 1), Figure(nvml("memory_used"), 1 << 30, 1),
                        Figure(nvml("power"), 1), Figure(nvml("temperature"), 1));
    for (const auto& [name, mean] : recent_.OtherMeans(device)) {
      text += fmt::format("  {}={:.4g}", name, mean);
    }
    text += "\n";
  }
  recent_.ClearSums();
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace wg::cli
