#include "record/assemble/diagnostics.h"

#include <algorithm>

namespace wg::record {
namespace {

// Probes choose some codes and messages, so both need a bound.
constexpr size_t kMaxCodes = 200;
constexpr size_t kMaxMessagesOfCode = 50;
constexpr uint64_t kMaxCount = uint64_t{1} << 61;

template <class Map>
auto& FindOrAdd(Map& map, std::string_view key, size_t limit, std::string_view overflow_key) {
  const auto found = map.find(key);
  if (found != map.end()) return *found;
  return *map.try_emplace(std::string(map.size() < limit ? key : overflow_key)).first;
}

}  // namespace

void Diagnostics::Count(const Problem& problem, int64_t process, uint64_t count) {
  if (count == 0) return;
  auto& [code, messages] = FindOrAdd(by_code_and_message_, problem.code, kMaxCodes, "other");
  auto& [message, entry] = FindOrAdd(messages, problem.message, kMaxMessagesOfCode,
                                     "More of this kind, with other details.");
  if (entry.severity.empty()) {
    entry.severity = problem.severity;
    entry.row = {.severity = entry.severity,
                 .code = code,
                 .count = 0,
                 .message = message,
                 .process = process,
                 .start_ns = clock_.now_ns()};
  }
  if (entry.row.process != process) entry.row.process = store::kNull;
  entry.row.count =
      static_cast<int64_t>(std::min(entry.row.count + std::min(count, kMaxCount), kMaxCount));
  entry.row.end_ns = clock_.now_ns();
  entry.changed = true;
}

bool Diagnostics::HasErrors() const {
  for (const auto& [code, messages] : by_code_and_message_) {
    for (const auto& [message, entry] : messages) {
      if (entry.severity == kError) return true;
    }
  }
  return false;
}

void Diagnostics::Checkpoint() {
  for (auto& [code, messages] : by_code_and_message_) {
    for (auto& [message, entry] : messages) {
      if (std::exchange(entry.changed, false)) sink_.AddOpen(entry.row, entry.key);
    }
  }
}

void Diagnostics::Finish() {
  for (const auto& [code, messages] : by_code_and_message_) {
    for (const auto& [message, entry] : messages) sink_.AddFinal(entry.row, entry.key);
  }
  by_code_and_message_.clear();
}

}  // namespace wg::record
