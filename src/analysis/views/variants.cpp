#include "analysis/totals/kernel_variants.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Table VariantsView(const Selection& selection) {
  Table table({{"kernel", Unit::kName, Priority::kEssential},
               {"variant", Unit::kPlain, Priority::kEssential},
               {"in_use", Unit::kPlain, Priority::kEssential},
               {"configuration"},
               {"launches", Unit::kCount},
               {"trials", Unit::kCount},
               {"total_ns", Unit::kDuration},
               {"mean_ns", Unit::kDuration, Priority::kEssential},
               {"registers", Unit::kCount, Priority::kDataOnly},
               {"shared_bytes", Unit::kBytes, Priority::kDataOnly}});
  const KernelVariants tuned(selection.trace());
  for (const auto& entry : tuned.all()) {
    if (!selection.PassesKernelName(entry.first)) continue;
    for (const KernelVariant& variant : entry.second) {
      table.Add({entry.first, variant.number, InUseCell(variant.in_use), variant.Describe(),
                 variant.launches, variant.trials, variant.total_ns,
                 Mean(variant.total_ns, variant.launches), variant.configuration.registers,
                 variant.configuration.shared_bytes});
    }
  }
  if (tuned.all().empty()) table.notes.emplace_back("no autotuning was found in this trace.");
  return table;
}

}  // namespace wg::analysis
