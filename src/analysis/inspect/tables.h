// The tables of inspected kernels, which the views and the summary share. Each row begins with its
// kernel, and text leaves that out where there is only one.
#pragma once

#include <map>
#include <span>

#include "analysis/inspect/kernel.h"
#include "analysis/table/table.h"

namespace wg::analysis {

using Kernels = std::span<const InspectedKernel>;
using Texts = std::map<SourceLine, std::string_view>;

Table InspectionsTable(Kernels kernels);
Table MixTable(Kernels kernels);
Table StallsTable(Kernels kernels);
Table LinesTable(Kernels kernels, const Texts& texts);
Table SourceTable(Kernels kernels, const Texts& texts);
Table BlocksTable(Kernels kernels);

enum class Instructions : uint8_t { kAllByAddress, kCostliest, kMemoryByWait };
Table InstructionsTable(Kernels kernels, Instructions which);

Column KernelColumn(Kernels kernels);
Column VariantColumn(Kernels kernels);
// A table that has those two columns, then `more`.
Table KernelTable(Kernels kernels, std::initializer_list<Column> more);

}  // namespace wg::analysis
