#include "analysis/explain/steps.h"

#include <memory>

#include "analysis/views/views.h"

namespace wg::analysis {

Table StepsView(const Selection& selection) {
  const auto model = std::make_shared<Model>(selection);
  const auto steps = std::make_shared<explain::Steps>(*model);
  SweepIdle(*model, {}, *steps);
  Table table(explain::Steps::Columns(),
              [model, steps](const RowVisitor& visit) { steps->ForEachRow(visit); });
  if (steps->Main() == nullptr) {
    table.notes.emplace_back(
        "no steps were found: no range repeats around most launches, and the kernels come in no "
        "repeating order.\n  Put a range named `step` around the loop's body.");
  }
  return table;
}

}  // namespace wg::analysis
