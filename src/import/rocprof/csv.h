// rocprofv3's CSV: a file for each kind of record, such as 1234_kernel_trace.csv and
// 1234_hip_api_trace.csv. Those of one process make one trace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "import/assembler.h"
#include "import/input.h"

namespace wg::import::rocprof {

// What the path shares with the other files of its process. Nothing if it is not named as one.
std::optional<std::string> CsvSetOf(const std::string& path);

// Those of `paths`, which are of the set `set`. Returns the messages about any that are no such
// CSV.
std::vector<std::string> ImportCsvSet(const std::string& set, std::vector<std::string> paths,
                                      const Progress& progress, Assembler& assembler);

}  // namespace wg::import::rocprof
