// Advice that saves memory, not time: on leaks, and the change that would lower the peak most.
#pragma once

#include <vector>

#include "analysis/advice/advice.h"
#include "analysis/memory/memory_findings.h"

namespace wg::analysis::explain {

inline constexpr const char* kSegmentsFix =
    "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, so that PyTorch can give back any "
    "unused page.";

// For a list that is ranked. A leak, and what would have prevented a failure, go before all advice
// on speed. Other advice on memory goes after it.
void AddMemoryAdvice(MemoryFindings& findings, std::vector<Advice>& all);

}  // namespace wg::analysis::explain
