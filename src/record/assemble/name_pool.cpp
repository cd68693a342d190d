#include "record/assemble/name_pool.h"

#include <fmt/core.h>

#include <limits>

#include "store/call_role.h"
#include "symbols/demangle.h"

namespace wg::record {

const Name* NamePool::Intern(std::string_view raw) {
  const auto [entry, is_new] = names_.try_emplace(std::string(raw));
  Name& name = entry->second;
  if (!is_new) return &name;
  name.raw = entry->first;
  name.as_call = symbols::PlainApiName(name.raw);
  name.call_role = store::WordFor(store::RoleOfCall(name.as_call));
  name.as_kernel = symbols::Demangle(raw);
  // Kernels in the anonymous namespaces of two files demangle alike, and are not the same kernel.
  if (name.as_kernel.find("(anonymous namespace)") != std::string::npos) {
    const int count = ++symbols_by_kernel_name_[name.as_kernel];
    if (count > 1) name.as_kernel += fmt::format(" [{}]", count);
  }
  return &name;
}

void LaneNames::Define(uint32_t number, const Name* name) {
  if (number == 0 || number > std::numeric_limits<uint16_t>::max()) return;
  if (number >= names_.size()) names_.resize(number + 1);
  names_[number] = name;
}

}  // namespace wg::record
