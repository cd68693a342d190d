// One name may stand for several pieces of code, as with an autotuner, and one piece of code may
// lie in several cubins. This sorts a kernel's figures by code.
#pragma once

#include <string>
#include <vector>

#include "record/inspect/kernel_rows.h"
#include "record/inspect/pass.h"

namespace wg::record {

// What one process, in each run, measured of the kernel. One of the two may be null. The results
// refer to them.
std::vector<MeasuredKernel> VariantsOf(const std::string& symbol, const ProcessHarvest* sampled,
                                       const ProcessHarvest* counted, CodeLibrary& library,
                                       InspectionNotes& notes);

}  // namespace wg::record
