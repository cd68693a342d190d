#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "base/abridged.h"
#include "record/assemble/diagnostics.h"

namespace wg::record {

// A template's name can fill a screen, and bury the message that it is in.
inline std::string NameInNote(std::string_view kernel) {
  constexpr size_t kMostBytes = 120;
  return Abridged(kernel, kMostBytes);
}

// The diagnostics of an inspection, which has no clock to give them times.
class InspectionNotes {
 public:
  void Count(const Problem& problem, int64_t count = 1) {
    counts_[{std::string(problem.severity), std::string(problem.code),
             std::string(problem.message.substr(0, store::kMaxTextBytes))}] += count;
  }
  void WriteTo(store::RowSink& sink) const {
    for (const auto& [problem, count] : counts_) {
      const auto& [severity, code, message] = problem;
      sink.Add(store::DiagnosticRow{severity, code, count, message});
    }
  }

 private:
  std::map<std::tuple<std::string, std::string, std::string>, int64_t> counts_;
};

}  // namespace wg::record
