// Metrics as users name them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "nvidia/counters/catalog.h"

namespace wg::nvidia {

// CUPTI's names from lists with commas, each once. PAPI's spellings are understood:
// "cuda:::NAME.sum:device=0" and "cuda:::NAME:stat=sum". Throws a UsageError.
std::vector<std::string> ParseMetrics(std::span<const std::string> lists);

// Throws a UsageError, with near matches, for a name that none of the catalogs has.
void CheckMetrics(std::span<const Catalog> catalogs, std::span<const std::string> names);

// Those of `names` that the chip has.
std::vector<std::string> Available(const Catalog& catalog, std::span<const std::string> names);

// Those of `names` that one pass counts together; earlier ones come first. The chip must have all.
std::vector<std::string> FitOnePass(const Catalog& catalog, std::span<const std::string> names);

}  // namespace wg::nvidia
