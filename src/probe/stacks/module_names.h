// Finds the names of PyTorch's nn.Modules, as named_modules() gives them, without the GIL. Another
// thread may change a module meanwhile, so its dictionaries are read through the kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "probe/stacks/python.h"

namespace wg::probe::stacks {

// Of an object that the calling thread holds a reference to.
std::string ClassOf(uint64_t object);

// For one thread.
class ModuleNames {
 public:
  explicit ModuleNames(const Python* python) : python_(python) {}

  // Its path within `caller`, such as "layers.3". A module that is no part of its caller is named
  // after its class, with "#2" for the second model of that class.
  std::string Of(uint64_t module, uint64_t caller);

  // Gives each parameter of a model and of its parts, with the whole name of its module. For a
  // DTensor that is the shard which this process holds.
  void ForEachParameter(uint64_t model,
                        const std::function<void(const std::string&, uint64_t)>& visit);

 private:
  using Entries = std::vector<std::pair<uint64_t, uint64_t>>;  // Keys and values.

  Entries EntriesOf(uint64_t dictionary);
  uint64_t Attribute(uint64_t object, std::string_view name);  // 0 if it has none.
  Entries EntriesOfAttribute(uint64_t module, std::string_view name) {
    return EntriesOf(Attribute(module, name));
  }
  void ListParts(uint64_t caller, uint64_t wanted);
  std::string NameOfModel(uint64_t module);

  const Python* python_;
  Memory memory_{Memory::kChecked};
  // The parts of the latest callers, so that a list of many layers is read once.
  std::unordered_map<uint64_t, std::unordered_map<uint64_t, std::string>> parts_;
};

}  // namespace wg::probe::stacks
