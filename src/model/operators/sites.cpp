#include "model/operators/sites.h"
#include "base/torch_names.h"

#include <ranges>

namespace wg::model {
namespace {

// Deeper modules count as their parent, so that names cannot grow without bound.
constexpr int64_t kDeepestModule = 64;

}  // namespace

Sites::Sites(const store::Trace& trace) : trace_(trace), stacks_(trace) {}

SiteId Sites::Add(const Site& site) {
  if (site.stack == store::kNull && site.op == 0 && site.module == 0) return 0;
  const auto pair = [](uint64_t high, uint32_t low) {
    return static_cast<int64_t>(high << 32 | low);
  };
  const auto [found, is_new] =
      site_ids_.try_emplace({site.process, site.stack, site.source_stack, pair(site.op, site.outer),
                             pair(site.range, site.module), pair(site.backward, site.opens_call)},
                            sites_.size());
  if (is_new) sites_.push_back(site);
  return found->second;
}

SiteId Sites::WithoutShapes(SiteId id) {
  if (const auto known = without_shapes_.find({id}); known != without_shapes_.end())
    return known->second;
  Site site = sites_[id];
  if (site.op != 0) {
    const Operator& sized = operators_[site.op];
    site.op = AddOperator(sized.name, "");
    operators_[site.op].cost.family = sized.cost.family;
  }
  return without_shapes_[{id}] = Add(site);
}

OperatorId Sites::AddOperator(std::string_view name, std::string_view inputs) {
  const auto [found, is_new] =
      operator_ids_.try_emplace({std::string(name), std::string(inputs), 0}, operators_.size());
  if (is_new) {
    Operator& added = operators_.emplace_back(Operator{std::string(name), ParseInputs(inputs)});
    added.cost = CostOf(name, added.inputs);
  }
  return found->second;
}

OperatorId Sites::AddImplementation(std::string_view name, OperatorId of) {
  const auto [found, is_new] =
      operator_ids_.try_emplace({std::string(name), "", of}, operators_.size());
  if (is_new) operators_.emplace_back(operators_[of]).name = name;
  return found->second;
}

void Sites::NoteKernel(OperatorId id, std::string_view name) {
  Operator& op = operators_[id];
  if (op.in_tf32 || !op.cost.has_flops() || op.cost.type != "float32") return;
  // The last is PyTorch's memory-efficient attention.
  for (const std::string_view part : {"tf32", "tensorop_s", "nvjet_sss", "fmha_cutlass"})
    op.in_tf32 |= name.find(part) != name.npos;
}

ModuleId Sites::AddModule(ModuleId parent, char separator, std::string_view name,
                          std::string_view type) {
  const Module& outer = modules_[parent];
  if (outer.depth == kDeepestModule) return parent;
  const auto [found, is_new] =
      module_ids_.try_emplace({parent, std::string(name)}, modules_.size());
  if (is_new) {
    modules_.push_back({parent, (parent != 0 ? outer.name + separator : "").append(name),
                        std::string(type), outer.depth + 1});
  }
  return found->second;
}

ModuleId Sites::AddModuleOfRange(ModuleId parent, std::string_view range) {
  const std::string_view name = range.substr(kModuleRange.size());
  return AddModule(parent, '.', name, name.substr(0, name.rfind('_')));
}

ModuleId Sites::ModuleOf(int64_t process, int64_t stack) {
  if (stack == store::kNull) return 0;
  if (const auto known = modules_by_stack_.find({process, stack}); known != modules_by_stack_.end())
    return known->second;
  ModuleId module = 0;
  const std::vector<const StackFrame*> frames = stacks_.Frames(process, stack);
  for (const StackFrame* frame : frames | std::views::reverse) {
    if (!frame->nn_name.empty()) module = AddModule(module, '.', frame->nn_name, frame->nn_class);
  }
  return modules_by_stack_[{process, stack}] = module;
}

}  // namespace wg::model
