// A site is a place in a model from which work is launched: its line, operator and module.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/key_map.h"
#include "model/call_stacks.h"
#include "model/operators/formulas.h"

namespace wg::model {

// 0 stands for none, in all three.
using SiteId = uint32_t;
using OperatorId = uint32_t;
using ModuleId = uint32_t;

// An operator with one set of inputs.
struct Operator {
  std::string_view type_in_use() const { return in_tf32 ? "tf32" : cost.type; }

  std::string name;
  std::vector<Input> inputs;
  OperatorCost cost;
  bool in_tf32 = false;  // A float32 product that runs on tensor cores.
};

struct Module {
  ModuleId parent = 0;
  std::string name;  // With those of its parents: "Llama.model.layers.3.mlp".
  std::string type;
  int64_t depth = -1;
};

struct Site {
  int64_t process = store::kNull;
  int64_t stack = store::kNull;
  // For a backward pass, the stack of the forward operator if that is known; else `stack`.
  int64_t source_stack = store::kNull;
  OperatorId op = 0;   // The innermost.
  uint32_t outer = 0;  // A text id: the operator that the program called, or autograd's node.
  uint32_t range = 0;  // A text id: the innermost of the program's own ranges.
  ModuleId module = 0;
  bool backward = false;
  bool opens_call = false;  // Its work is the first that a call of the operator launches.
};

// Numbers them as they are met. The trace must outlive it.
class Sites {
 public:
  explicit Sites(const store::Trace& trace);

  SiteId Add(const Site& site);
  // The same site for a launch whose shapes were not those that were recorded there.
  SiteId WithoutShapes(SiteId id);
  OperatorId AddOperator(std::string_view name, std::string_view inputs);
  // One that has the inputs and the cost of the operator whose work it does.
  OperatorId AddImplementation(std::string_view name, OperatorId of);
  // A kernel's name tells whether its operator runs in TF32.
  void NoteKernel(OperatorId id, std::string_view name);
  ModuleId AddModule(ModuleId parent, char separator, std::string_view name, std::string_view type);
  // From the name of the range that PyTorch's profiler puts around a module's call.
  ModuleId AddModuleOfRange(ModuleId parent, std::string_view range);
  // The innermost module that the stack's frames call.
  ModuleId ModuleOf(int64_t process, int64_t stack);

  const Site& operator[](SiteId id) const { return sites_[id]; }
  size_t size() const { return sites_.size(); }
  const Operator& op(OperatorId id) const { return operators_[id]; }
  const std::deque<Module>& modules() const { return modules_; }
  const CallStacks& stacks() const { return stacks_; }
  const store::Trace& trace() const { return trace_; }

 private:
  const store::Trace& trace_;
  CallStacks stacks_;
  std::deque<Site> sites_{1};
  std::deque<Operator> operators_{1};
  std::deque<Module> modules_{1};
  KeyMap<6, SiteId> site_ids_;
  KeyMap<1, SiteId> without_shapes_;
  std::map<std::tuple<std::string, std::string, OperatorId>, OperatorId> operator_ids_;
  std::map<std::pair<ModuleId, std::string>, ModuleId> module_ids_;
  KeyMap<2, ModuleId> modules_by_stack_;
};

}  // namespace wg::model
