#include "analysis/memory/holdings.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace wg::analysis {
namespace {

// "Net.layers" for "Net.layers.1.mlp" and "Net.layers.12".
std::string_view CommonModule(std::string_view one, std::string_view other) {
  while (!one.empty() && one != other && !(other.starts_with(one) && other[one.size()] == '.'))
    one = one.substr(0, one.rfind('.') == one.npos ? 0 : one.rfind('.'));
  return one;
}

template <class KeyOf>
std::vector<Holding> Grouped(const BlockSites& sites, std::span<const LiveBlock> blocks,
                             KeyOf key_of) {
  std::map<uint32_t, Holding> by_site;
  for (const LiveBlock& block : blocks) {
    Holding& holding = by_site.try_emplace(block.site, &sites[block.site]).first->second;
    holding.bytes += block.bytes;
    holding.count += block.holder != Holder::kEarlierTensors;
    holding.by_holder[block.holder] += block.bytes;
  }
  std::vector<Holding> singles, groups;
  for (const auto& [site, holding] : by_site) singles.push_back(holding);
  std::ranges::stable_sort(singles, std::greater(), &Holding::bytes);
  std::map<decltype(key_of(sites[0])), size_t> places;
  for (const Holding& single : singles) {
    const auto [place, is_new] = places.try_emplace(key_of(*single.site), groups.size());
    if (is_new) groups.push_back({single.site, single.site->module});
    Holding& group = groups[place->second];
    group.module = CommonModule(group.module, single.site->module);
    group.bytes += single.bytes;
    group.count += single.count;
    for (size_t i = 0; i < kHolders.size(); ++i)
      group.by_holder.parts[i] += single.by_holder.parts[i];
  }
  std::ranges::stable_sort(groups, std::greater(), &Holding::bytes);
  return groups;
}

}  // namespace

Holder Holding::main_holder() const {
  return static_cast<Holder>(std::ranges::max_element(by_holder.parts) - by_holder.parts.begin());
}

std::vector<Holding> ByLine(const BlockSites& sites, std::span<const LiveBlock> blocks) {
  return Grouped(sites, blocks, [](const BlockSite& site) {
    return std::tuple(site.process, site.file, std::string_view(site.where));
  });
}

std::vector<Holding> ByModule(const BlockSites& sites, std::span<const LiveBlock> blocks) {
  return Grouped(sites, blocks, [](const BlockSite& site) {
    return std::tuple(site.process, std::string_view(site.module));
  });
}

std::vector<std::string> NotesOn(const MemoryHistory& history) {
  std::vector<std::string> notes;
  if (history.hides_tensors()) {
    notes.emplace_back(
        "PyTorch's tensors were not recorded. Its allocator's segments stand here as buffers, at "
        "the lines that first needed them.\n  Record with `warpglass trace --memory`.");
  }
  if (history.has_gaps()) {
    notes.emplace_back(
        "allocations and frees between capture windows are missing, so blocks may be missing or "
        "shown as live after their end.");
  }
  return notes;
}

}  // namespace wg::analysis
