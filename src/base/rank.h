// This process's place in a distributed job, as torchrun, Open MPI, MPICH, PMIx or Slurm set it in
// the environment.
#pragma once

#include <optional>

namespace wg {

std::optional<int> Rank();
std::optional<int> LocalRank();

}  // namespace wg
