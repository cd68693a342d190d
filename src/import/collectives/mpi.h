#pragma once

#include <optional>

#include "store/schema.h"

namespace wg::import {

// Nothing unless the range is a call of MPI that communicates, such as MPI_Allreduce or MPI_Wait.
std::optional<store::CollectiveRow> MpiCallOf(const store::RangeRow& range);

}  // namespace wg::import
