#pragma once

#include <string>

#include "store/trace.h"

namespace wg::exports {

std::string ParquetName(const store::TableSchema& table);

// Writes a file for every table, empty or not, into a folder that exists.
void WriteParquet(const store::Trace& trace, const std::string& folder);

}  // namespace wg::exports
