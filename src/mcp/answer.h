// A tool's answer: the JSON of `--format json`, cut to fit a model's context. Whatever is cut, the
// answer's member `cut` says so, and how to get the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/table/report.h"
#include "session/request.h"

namespace wg::mcp {

// About 10,000 tokens.
inline constexpr size_t kMaxAnswerBytes = 24'000;
inline constexpr int64_t kMaxRows = 500;
inline constexpr int64_t kDefaultRows = 20;
// For the tables of a report that a terminal abridges too.
inline constexpr int64_t kDefaultSectionRows = 5;
inline constexpr int64_t kDefaultCellBytes = 1'000;
inline constexpr int64_t kMinCellBytes = 32;
inline constexpr int64_t kMaxCellBytes = 20'000;

struct AnswerOptions {
  int64_t offset = 0;
  int64_t limit = store::kNull;  // Null for the default.
  int64_t cell_bytes = kDefaultCellBytes;
  int64_t origin_ns = store::kNull;
  std::vector<std::string> notes;  // Besides the content's own.
};

// `page` answers a request that has `count_rows`. Both throw an Error if one row cannot fit.
std::string PageAnswer(const session::Answer& page, const AnswerOptions& options);
std::string ReportAnswer(const analysis::Report& report, const AnswerOptions& options);

}  // namespace wg::mcp
