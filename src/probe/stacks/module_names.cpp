#include "probe/stacks/module_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_set>

#include "probe/guard.h"
#include "probe/stacks/hash.h"

namespace wg::probe::stacks {
namespace {

constexpr uint64_t kWord = 8;
// In PyTypeObject and PyDictObject.
constexpr uint64_t kTypeName = 24, kTypeFlags = 168, kDictOffset = 288, kKeys = 32, kValues = 40;
constexpr uint64_t kManagedDictFlag = 1 << 4, kUnicodeFlag = 1 << 28, kDictFlag = 1 << 29;
constexpr uint64_t kMostEntries = 1 << 14, kMostParts = 1 << 14, kMostCallers = 4096;
constexpr size_t kMostNumberedModels = 256, kMostModules = 1 << 18;

// By class. Under LockInheritedTables.
auto& models = *new std::map<std::string, std::vector<uint64_t>>;

uint64_t TypeOf(Memory& memory, uint64_t object) {
  return memory.Read(object + PythonLayout::kType);
}

bool HasFlag(Memory& memory, uint64_t object, uint64_t flag) {
  return (memory.Read(TypeOf(memory, object) + kTypeFlags) & flag) != 0;
}

}  // namespace

std::string ClassOf(uint64_t object) {
  Memory own(Memory::kDirect);
  return own.Read<const char*>(TypeOf(own, object) + kTypeName);
}

ModuleNames::Entries ModuleNames::EntriesOf(uint64_t dictionary) {
  if (!HasFlag(memory_, dictionary, kDictFlag)) return {};
  const int minor = python_->minor();
  const uint64_t keys = memory_.Read(dictionary + kKeys);
  uint64_t count = 0, first = 0, entry_bytes = 3 * kWord;
  // The entries follow the hash table. Each ends with its key and its value.
  if (minor == 10) {
    const uint64_t slots = memory_.Read(keys + 8);
    count = memory_.Read(keys + 32);
    first = keys + 40 + slots * (slots <= 0xff ? 1 : slots <= 0xffff ? 2 : 4);
  } else {
    count = memory_.Read(keys + 24);
    first = keys + 32 + (uint64_t{1} << (memory_.Read<uint8_t>(keys + 9) & 31));
    if (memory_.Read<uint8_t>(keys + 10) != 0) entry_bytes = 2 * kWord;
  }
  // The instances of a class share their keys, and keep their values apart.
  const uint64_t values = memory_.Read(dictionary + kValues);
  Entries entries;
  for (uint64_t i = 0; i < std::min(count, kMostEntries); ++i) {
    const uint64_t end = first + (i + 1) * entry_bytes;
    const uint64_t value =
        memory_.Read(values != 0 ? values + (i + (minor >= 13)) * kWord : end - kWord);
    if (value != 0) entries.emplace_back(memory_.Read(end - 2 * kWord), value);
  }
  return entries;
}

uint64_t ModuleNames::Attribute(uint64_t object, std::string_view name) {
  const bool managed = python_->minor() > 10 && HasFlag(memory_, object, kManagedDictFlag);
  const uint64_t attributes = memory_.Read(
      object + (managed ? -3 * kWord : memory_.Read(TypeOf(memory_, object) + kDictOffset)));
  for (const auto& [key, value] : EntriesOf(attributes)) {
    if (memory_.Read(key + PythonLayout::kSize) == name.size() &&
        HasFlag(memory_, key, kUnicodeFlag) && python_->TextAt(memory_, key) == name) {
      return value;
    }
  }
  return 0;
}

// Level by level, until `wanted` has come. Containers such as ModuleList are never called.
void ModuleNames::ListParts(uint64_t caller, uint64_t wanted) {
  auto& parts = parts_[caller];
  parts.clear();
  std::deque<std::pair<uint64_t, std::string>> waiting = {{caller, ""}};
  const auto key_of = [&](uint64_t module) { return Mix(module, TypeOf(memory_, module)); };
  for (; !waiting.empty() && !parts.contains(key_of(wanted)) && parts.size() < kMostParts;
       waiting.pop_front()) {
    const auto& [module, prefix] = waiting.front();
    for (const auto& [key, child] : EntriesOfAttribute(module, "_modules")) {
      const std::string name = prefix + python_->TextAt(memory_, key);
      if (parts.try_emplace(key_of(child), name).second) waiting.emplace_back(child, name + '.');
    }
  }
}

// Those with no parts and no weights, such as a loss, are often made anew for each use. They are
// not told apart.
std::string ModuleNames::NameOfModel(uint64_t module) {
  std::string name = ClassOf(module);
  if (EntriesOfAttribute(module, "_modules").empty() &&
      EntriesOfAttribute(module, "_parameters").empty())
    return name;
  const auto lock = LockInheritedTables();
  std::vector<uint64_t>& known = models[name];
  const size_t index = std::ranges::find(known, module) - known.begin();
  if (index == known.size() && index < kMostNumberedModels) known.push_back(module);
  return index == 0 ? name : fmt::format("{}#{}", name, index + 1);
}

std::string ModuleNames::Of(uint64_t module, uint64_t caller) {
  memory_.Refresh();
  if (caller == 0) return NameOfModel(module);
  if (parts_.size() > kMostCallers) parts_.clear();
  const uint64_t key = Mix(module, TypeOf(memory_, module));
  if (!parts_[caller].contains(key)) ListParts(caller, module);
  return parts_[caller].try_emplace(key, ClassOf(module)).first->second;
}

void ModuleNames::ForEachParameter(uint64_t model,
                                   const std::function<void(const std::string&, uint64_t)>& visit) {
  std::unordered_set<uint64_t> seen = {model};
  std::deque<std::pair<uint64_t, std::string>> waiting = {{model, Of(model, 0)}};
  for (; !waiting.empty(); waiting.pop_front()) {
    const auto& [module, name] = waiting.front();
    for (const auto& [key, parameter] : EntriesOfAttribute(module, "_parameters")) {
      const uint64_t shard = Attribute(parameter, "_local_tensor");
      visit(name, shard != 0 ? shard : parameter);
    }
    for (const auto& [key, child] : EntriesOfAttribute(module, "_modules")) {
      if (seen.size() < kMostModules && seen.insert(child).second)
        waiting.emplace_back(child, name + '.' + python_->TextAt(memory_, key));
    }
  }
}

}  // namespace wg::probe::stacks
