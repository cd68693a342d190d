#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "record/assemble/tick_clock.h"
#include "store/row_sink.h"

namespace wg::record {

inline constexpr std::string_view kInfo = "info";
inline constexpr std::string_view kWarning = "warning";
inline constexpr std::string_view kError = "error";

struct Problem {
  std::string_view severity;
  std::string_view code;
  std::string_view message;
};

// Counts problems into the diagnostics table: one row for each distinct message.
class Diagnostics {
 public:
  Diagnostics(store::RowSink& sink, const TickClock& clock) : sink_(sink), clock_(clock) {}

  void Count(const Problem& problem, int64_t process = store::kNull, uint64_t count = 1);
  bool HasErrors() const;

  // Writes the rows that have changed, as open.
  void Checkpoint();
  void Finish();

 private:
  struct Entry {
    std::string severity;
    store::DiagnosticRow row;
    uint64_t key = 0;
    bool changed = false;
  };

  store::RowSink& sink_;
  const TickClock& clock_;
  std::map<std::string, std::map<std::string, Entry, std::less<>>, std::less<>>
      by_code_and_message_;
};

}  // namespace wg::record
