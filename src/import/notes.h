// Counts what an import left out or corrected, for the trace's diagnostics.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "store/row_sink.h"

namespace wg::import {

// Its texts must last as long as the Notes.
struct Problem {
  std::string_view severity;
  std::string_view code;
  std::string_view message;

  auto operator<=>(const Problem&) const = default;
};

inline constexpr Problem kCutShort{
    "warning", "cut_short",
    "The file was cut short: the profiler was killed, the disk filled, or the copy is incomplete. "
    "Every whole event before the cut was kept."};

class Notes {
 public:
  // `place` is asked only for the first few, which the message then lists.
  void Count(const Problem& problem, const std::function<std::string()>& place = {});
  // `what` is a plural, such as "CPU samples".
  void LeftOut(std::string_view what, int64_t count = 1);

  // For events that may be a device's work, and did not become any. The trace then never claims
  // that the source has none.
  void Unread(std::string_view what);
  bool has_unread() const { return !unread_.empty(); }
  // Says so, for a source of which no work was read.
  void CountUnread();

  void Write(store::RowSink& sink) const;

 private:
  struct Tally {
    int64_t count = 0;
    std::string places;
  };

  std::map<Problem, Tally> problems_;
  std::map<std::string, int64_t, std::less<>> left_out_;
  std::set<std::string, std::less<>> unread_;  // The first few.
};

}  // namespace wg::import
