#include "base/rank.h"

#include <charconv>
#include <cstdlib>
#include <span>
#include <string_view>

namespace wg {
namespace {

std::optional<int> FirstNumber(std::span<const char* const> variables) {
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value == nullptr) continue;
    const std::string_view text(value);
    int number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end() && number >= 0) return number;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> Rank() { return FirstNumber(kRankVariables); }

std::optional<int> LocalRank() {
  return FirstNumber(
      std::array{"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"});
}

}  // namespace wg
