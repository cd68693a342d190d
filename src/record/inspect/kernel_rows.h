// Writes the instructions, stalls and call sites of one inspected kernel.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "record/inspect/code.h"
#include "record/inspect/sources.h"

namespace wg::record {

// Samples by stall reason, or counts by metric; then by address in the kernel's code.
using CodeFigures = std::map<std::string, std::map<uint64_t, uint64_t>, std::less<>>;

struct MeasuredKernel {
  store::InspectionRow inspection;
  const KernelCode* code = nullptr;
  CodeFigures samples;
  CodeFigures counts;
};

// Returns whether it has source lines.
bool WriteKernelRows(const MeasuredKernel& kernel, CodeLibrary& library, SourceKeeper& sources,
                     store::RowSink& sink, InspectionNotes& notes);

}  // namespace wg::record
