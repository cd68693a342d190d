#pragma once

#include <set>
#include <sstream>
#include <string>

#include "analysis/cells.h"
#include "analysis/explain/findings.h"
#include "analysis/views/views.h"

namespace wg::analysis {

inline const std::set<std::string_view> kAboutOperators{"precision", "alignment", "layout",
                                                        "fusion", "attention"};

// A fix on the host saves no more than the time in which no kernel ran, or for most kinds nothing
// at all. A fix of a kernel saves no more than that kernel's time, one of operators no more than
// the GPU's, and one of an optimizer no more than its steps took. One that also removes launches
// outside such a step leaves at least the matrix products. The limits come from the views.
inline void ExpectSavingsWithinTheirSources(const Trace& trace) {
  const explain::Findings findings(trace, {});
  const TimeSpan part = findings.focus.empty() ? findings.run : findings.idle.steady;
  const Selection steady(trace, {.from_ns = part.start_ns - Selection(trace).origin_ns(),
                                 .to_ns = part.end_ns - Selection(trace).origin_ns()});
  const auto number = [](const std::string& cell) { return cell.empty() ? 0 : std::stoll(cell); };
  const auto least = [&](const Table& table, const char* column) {
    int64_t least_ns = kNever;
    std::istringstream cells(Cells(table, {column}));
    for (std::string cell; std::getline(cells, cell);) {
      least_ns = std::min<int64_t>(least_ns, number(cell));
    }
    return least_ns;
  };
  for (const explain::Advice& advice : findings.advice) {
    if (advice.saving_ns == kNull) continue;
    SCOPED_TRACE(advice.kind);
    EXPECT_GT(advice.saving_ns, 0);
    EXPECT_LT(advice.saving_ns, (advice.outside_steps ? findings.run : part).length_ns());
    if (advice.on_host && !advice.outside_steps) {
      const int64_t busy_ns = advice.shortens_copies ? least(OverlapView(steady), "compute_ns")
                                                     : least(DevicesView(steady), "busy_ns");
      EXPECT_LE(advice.saving_ns, part.length_ns() - busy_ns);
    } else if (advice.title == "Update all the weights at once" ||
               advice.fix.starts_with("Put jax.jit")) {
      int64_t products_ns = 0;
      KernelsView(steady).ForEachRow([&](Row row) {
        const std::string_view name = *row[0].As<std::string_view>();
        if (Matches("*gemm*", name) || Matches("nvjet*", name))
          products_ns += *row[2].As<int64_t>();
        return true;
      });
      EXPECT_LE(advice.saving_ns, part.length_ns() - products_ns);
    } else if (advice.kind == "optimizer") {
      int64_t step_ns = 0;
      std::istringstream rows(Cells(RangesView(steady), {"total_ns", "gpu_ns", "name"}));
      for (std::string host, gpu, name; std::getline(rows, host, ',') &&
                                        std::getline(rows, gpu, ',') && std::getline(rows, name);) {
        if (name.starts_with("Optimizer.step#")) step_ns += number(host) + number(gpu);
      }
      EXPECT_LE(advice.saving_ns, step_ns);
    } else if (kAboutOperators.contains(advice.kind)) {
      EXPECT_LE(advice.saving_ns, least(DevicesView(steady), "busy_ns"));
    } else if (!advice.kernel.empty()) {
      int64_t kernel_ns = 0;
      KernelsView(advice.outside_steps ? Selection(trace) : steady).ForEachRow([&](Row row) {
        if (*row[0].As<std::string_view>() == advice.kernel) kernel_ns = *row[2].As<int64_t>();
        return true;
      });
      EXPECT_LE(advice.saving_ns, kernel_ns);
    }
  }
}

}  // namespace wg::analysis
