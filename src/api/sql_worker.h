// A browser's or an agent's query runs in a process of its own. DuckDB's limits do not hold inside
// a single function, such as one that builds a huge list, but the system's do.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "session/snapshot.h"

namespace wg::api {

// The subcommand that the executable must pass on to RunSqlWorker.
inline constexpr std::string_view kSqlWorkerCommand = "sql-worker";

int RunSqlWorker(std::span<const std::string> words);

// Some rows of one SELECT, with their `total_rows` and the trace's warnings. It can reach no other
// file, and has the dashboard's limits of time and memory. Throws an Error.
session::Answer SelectInWorker(const session::Snapshot& snapshot, const std::string& query,
                               int64_t offset, int64_t limit);

std::string_view SqlTypeOf(const store::ColumnSchema& column);

}  // namespace wg::api
