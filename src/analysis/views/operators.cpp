// The views of a model: its operators, and its tree of modules.
#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/totals/operator_totals.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

// The work of one operator with one set of shapes, and the site that has most of it.
struct OperatorRow {
  WorkDone done;
  std::map<std::string, int64_t> time_by_place;
};

std::string PlaceOfSite(const Sites& sites, const Site& site) {
  const StackFrame* frame = sites.stacks().LibraryFrame(site.process, site.source_stack);
  if (frame == nullptr) frame = sites.stacks().OwnFrame(site.process, site.source_stack);
  return frame != nullptr ? frame->Place() : "";
}

// A call at the peak of either unit can be no faster. Data that stays in the L2 cache may beat the
// memory's peak, and then the formula says nothing.
double PeakShare(const WorkDone& done, std::string_view type) {
  const double share =
      std::fmax(done.computing_ns, done.moving_ns) / static_cast<double>(done.gpu_ns);
  return share <= 1 && !type.empty() ? share : store::kNullReal;
}

void AddModuleRows(const OperatorTotals& totals, const std::vector<std::vector<ModuleId>>& children,
                   ModuleId id, Table& table) {
  const ModuleTotal& total = totals.by_module[id];
  const Module& module = totals.sites.modules()[id];
  WorkDone both = total.forward;
  both.Merge(total.backward);
  if (both.launches == 0) return;
  table.Add({id != 0 ? module.name : kNoModule, total.calls > 0 ? total.calls : kNull,
             total.forward.gpu_ns, total.backward.gpu_ns, both.WholeFlops(), both.gpu_ns,
             Ratio(both.gpu_ns, totals.all.gpu_ns), total.self_ns, store::Text(module.type),
             std::max<int64_t>(module.depth, 0)});
  if (id == 0) return;
  for (const ModuleId child : children[id]) AddModuleRows(totals, children, child, table);
}

}  // namespace

Table OperatorsView(const Selection& selection) {
  Table table({{"name", Unit::kName, Priority::kEssential},
               {"shapes", Unit::kName, Priority::kUnlessEmpty},
               {"dtype", Unit::kPlain, Priority::kUnlessEmpty},
               {"calls", Unit::kCount, Priority::kEssential},
               {"self_gpu_ns", Unit::kDuration, Priority::kEssential},
               {"flops", Unit::kFlops, Priority::kUnlessEmpty},
               {"bytes", Unit::kBytes, Priority::kDetail},
               {"peak_share", Unit::kShare, Priority::kUnlessEmpty},
               {"share", Unit::kShare, Priority::kEssential},
               {"bound", Unit::kPlain, Priority::kDetail},
               {"launches", Unit::kCount, Priority::kDataOnly},
               {"where", Unit::kName, Priority::kDetail}});
  const OperatorTotals totals(selection);
  const Sites& sites = totals.sites;
  using Name = std::tuple<std::string_view, std::string, std::string_view>;
  std::map<Name, OperatorRow> rows;
  for (SiteId id = 0; id < totals.by_site.size(); ++id) {
    if (totals.by_site[id].launches == 0) continue;
    const Site& site = sites[id];
    const Operator& op = sites.op(site.op);
    OperatorRow& row =
        rows[{site.op != 0 ? op.name : kNoOperator, ShapesOf(op.inputs), op.type_in_use()}];
    row.done.Merge(totals.by_site[id]);
    AddTo(row.time_by_place[PlaceOfSite(sites, site)], totals.by_site[id].gpu_ns);
  }
  std::vector<const decltype(rows)::value_type*> order;
  order.reserve(rows.size());
  for (const auto& row : rows) order.push_back(&row);
  std::ranges::stable_sort(order, std::greater(),
                           [](auto* row) { return row->second.done.gpu_ns; });
  for (const auto* row : order) {
    const auto& [name, shapes, type] = row->first;
    const WorkDone& done = row->second.done;
    const double peak_share = PeakShare(done, type);
    const auto place = std::ranges::max_element(row->second.time_by_place, {},
                                                [](const auto& each) { return each.second; });
    table.Add({name, store::Text(shapes), store::Text(type), done.calls, done.gpu_ns, done.flops,
               Rounded(done.bytes), peak_share, Ratio(done.gpu_ns, totals.all.gpu_ns),
               store::Text(std::isnan(peak_share)               ? ""
                           : done.computing_ns > done.moving_ns ? "compute"
                                                                : "memory"),
               done.launches, store::Text(place->first)});
  }
  if (rows.size() > 1 || !rows.contains({kNoOperator, "", ""})) {
    table.notes = totals.Notes();
  } else if (selection.kinds() == 0) {
    table.notes.emplace_back(
        "this trace has no operators. `warpglass trace` records those of PyTorch and JAX.");
  }
  return table;
}

Table ModulesView(const Selection& selection) {
  Table table({{"name", Unit::kName, Priority::kEssential},
               {"calls", Unit::kCount},
               {"forward_ns", Unit::kDuration, Priority::kEssential},
               {"backward_ns", Unit::kDuration, Priority::kUnlessZero},
               {"flops", Unit::kFlops, Priority::kUnlessEmpty},
               {"total_ns", Unit::kDuration, Priority::kDataOnly},
               {"share", Unit::kShare, Priority::kEssential},
               {"self_ns", Unit::kDuration, Priority::kDetail},
               {"type", Unit::kName, Priority::kDetail},
               {"depth", Unit::kPlain, Priority::kDataOnly}});
  const OperatorTotals totals(selection);
  std::vector<std::vector<ModuleId>> children(totals.by_module.size());
  for (ModuleId id = 1; id < children.size(); ++id)
    children[totals.sites.modules()[id].parent].push_back(id);
  for (std::vector<ModuleId>& list : children) {
    std::ranges::stable_sort(list, std::greater(), [&](ModuleId id) {
      return WideSum{totals.by_module[id].forward.gpu_ns} + totals.by_module[id].backward.gpu_ns;
    });
  }
  for (const ModuleId root : children[0]) AddModuleRows(totals, children, root, table);
  const bool has_modules = table.size() > 0;
  AddModuleRows(totals, children, 0, table);
  if (has_modules) {
    table.notes = totals.Notes();
  } else if (table.size() > 0 && selection.kinds() == 0) {
    table.notes.emplace_back(
        "this trace has no modules. `warpglass trace` records those of PyTorch and JAX, and "
        "PyTorch's profiler does with with_stack=True.");
  }
  return table;
}

}  // namespace wg::analysis
