// A run's memory in words.
#pragma once

#include <string>

#include "analysis/memory/memory_findings.h"
#include "analysis/table/report.h"

namespace wg::analysis {

// After a failed allocation, opens the report with it: the request, what held the memory, and why.
void AddOutOfMemory(const MemoryFindings& findings, Report& report);
// The same for a caller with no findings. It costs nothing if no allocation failed.
void AddOutOfMemory(const Selection& selection, Report& report);

// The peak and the allocator's retries, where the trace tells of them.
void AddMemoryUse(const MemoryFindings& findings, Report& report);

// "12 times, which took 85.00 ms"
std::string InWords(const Retries& retries);

}  // namespace wg::analysis
