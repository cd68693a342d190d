// This process's place in a distributed job, as torchrun, Open MPI, MPICH, PMIx or Slurm set it in
// the environment.
#pragma once

#include <array>
#include <optional>

namespace wg {

// The innermost launcher comes first: torchrun under srun sets both its own variable and Slurm's.
inline constexpr std::array kRankVariables{"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                           "SLURM_PROCID"};

std::optional<int> Rank();
std::optional<int> LocalRank();

}  // namespace wg
