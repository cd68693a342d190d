// Live blocks, added up by their lines or their modules.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/model_names.h"
#include "model/memory/history.h"

namespace wg::analysis {

struct Holding {
  const BlockSite* site;    // That of its sites which holds most.
  std::string_view module;  // The innermost that holds them all.
  int64_t bytes = 0, count = 0;
  Balance by_holder;

  Holder main_holder() const;
};

// The largest first. Each process has its own.
std::vector<Holding> ByLine(const BlockSites& sites, std::span<const LiveBlock> blocks);
std::vector<Holding> ByModule(const BlockSites& sites, std::span<const LiveBlock> blocks);

// What a reader must know of the memory in this trace.
std::vector<std::string> NotesOn(const MemoryHistory& history);

}  // namespace wg::analysis
