// A browser's query runs in a process of its own. DuckDB's limits do not hold inside a single
// function, such as one that builds a huge list, but the system's do.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wg::api {

// The subcommand that the executable must pass on to RunSqlWorker.
inline constexpr std::string_view kSqlWorkerCommand = "sql-worker";

int RunSqlWorker(std::span<const std::string> words);

}  // namespace wg::api
