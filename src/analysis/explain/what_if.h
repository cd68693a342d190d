// Predictions for faster kernels, or for another network.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/table/report.h"
#include "store/trace.h"

namespace wg::analysis {

// The kernels with this in their name, in which * is any text, run `speedup` times as fast. The
// name "network" stands for all transfers between ranks, unless it has a speed-up and a kernel is
// so named.
struct WhatIf {
  std::string kernel;
  double speedup = 1;
  double bytes_per_second = 0;  // For the network: its bus bandwidth, in place of a speed-up.
};

// From "gemm=2x", "network=2x" or "network=50GB/s". Throws a UsageError.
WhatIf ParseWhatIf(std::string_view text);

namespace explain {

class Findings;
struct KernelChoice;

std::vector<KernelChoice> ChooseKernels(const store::Trace& trace,
                                        std::span<const WhatIf> what_ifs);
// Throws an Error if nothing in the trace fits one of them.
void AddWhatIfs(const Findings& findings, std::span<const WhatIf> what_ifs, Report& report);

}  // namespace explain
}  // namespace wg::analysis
