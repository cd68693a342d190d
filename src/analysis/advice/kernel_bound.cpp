// What the hardware counters say of the heaviest kernels.
#include <fmt/core.h>

#include "analysis/advice/advice.h"
#include "analysis/explain/words.h"
#include "analysis/totals/kernel_variants.h"
#include "analysis/views/views.h"

namespace wg::analysis::explain {
namespace {

constexpr size_t kMostBoundKernels = 3;
// Assumed: how busy a kernel that does not wait keeps its busiest unit.
constexpr double kBusyShareWithoutStalls = 0.6;

bool HasCounters(const Selection& selection) {
  bool any = selection.trace().RowCount(store::TableId::counters) > 0;
  selection.Scan<store::SampleRow>(store::Columns(&store::SampleRow::source),
                                   [&](const auto& row) { any |= row.source == "counters"; });
  return any;
}

template <class Type>
Type Cell(const Table& table, Row row, std::string_view name) {
  const Type* value = row[table.PlaceOf(name).value()].template As<Type>();
  return value != nullptr ? *value : Type();
}

}  // namespace

void AdviseOnKernelBounds(const AdviceContext& context, std::vector<Advice>& all) {
  if (!HasCounters(context.model.selection)) return;
  const Table roofline = RooflineView(context.model.selection);
  const KernelVariants variants(context.model.selection.trace());
  for (size_t i = 0; i < roofline.size() && all.size() < kMostBoundKernels; ++i) {
    const auto text = [&](const char* name) {
      return Cell<std::string_view>(roofline, roofline.row(i), name);
    };
    if (text("kernel").empty() || context.RunsOnlyInTrials(text("kernel"))) continue;
    const KernelVariant* variant =
        variants.Find(text("kernel"), Cell<int64_t>(roofline, roofline.row(i), "variant"));
    if (variant != nullptr && variant->in_use == false) continue;
    const auto memory = Cell<double>(roofline, roofline.row(i), "memory_share");
    const auto compute = Cell<double>(roofline, roofline.row(i), "compute_share");
    const std::string name = BriefName(text("kernel"));
    Advice& advice = all.emplace_back(Advice{.kind = "kernel_bound"});
    const bool timed = context.PointAtKernel(text("kernel"), advice) > 0;
    advice.evidence =
        fmt::format("Its counters show memory {} busy and compute {} busy, so it is {}-bound{}.",
                    Percent(memory), Percent(compute), text("bound"),
                    text("by").empty() ? "" : fmt::format(" ({})", text("by")));
    double factor = 0.75;
    if (text("bound") == "latency") {
      factor = std::clamp(std::max(memory, compute) / kBusyShareWithoutStalls, 0.5, 1.0);
      advice.title = fmt::format("Find what {} waits for", name);
      advice.fix =
          "Give it more warps or more independent loads; `warpglass inspect` names the "
          "lines that stall.";
    } else if (text("bound") == "memory") {
      advice.title = fmt::format("Make {} move fewer bytes", name);
      advice.fix = "Fuse it with its neighbours, use a narrower type, or coalesce its accesses.";
    } else {
      advice.title = fmt::format("Make {} compute less", name);
      advice.fix = "Use tensor cores, a narrower type or cheaper arithmetic.";
    }
    if (!timed) continue;
    advice.fix +=
        fmt::format(" This figure assumes that it then takes {} less time.", Percent(1 - factor));
    if (variant != nullptr) factor = 1 - (1 - factor) * variant->share_of_use;
    context.SetSaving(context.SavingsOnKernels(context.KernelsNamed(text("kernel")), factor),
                      advice);
  }
}

}  // namespace wg::analysis::explain
