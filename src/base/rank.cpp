#include "base/rank.h"

#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

namespace wg {
namespace {

// The innermost launcher comes first: torchrun under srun sets both its own variable and Slurm's.
std::optional<int> FirstNumber(std::initializer_list<const char*> variables) {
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

std::optional<int> Rank() {
  return FirstNumber({"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"});
}

std::optional<int> LocalRank() {
  return FirstNumber(
      {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"});
}

}  // namespace wg
