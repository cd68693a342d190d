// Counts what an import left out or corrected, for the trace's diagnostics.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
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

class Notes {
 public:
  // `place` is asked only for the first few, which the message then lists.
  void Count(const Problem& problem, const std::function<std::string()>& place = {});
  // `what` is a plural, such as "CPU samples".
  void LeftOut(std::string_view what, int64_t count = 1);

  void Write(store::RowSink& sink) const;

 private:
  struct Tally {
    int64_t count = 0;
    std::string places;
  };

  std::map<Problem, Tally> problems_;
  std::map<std::string, int64_t, std::less<>> left_out_;
};

}  // namespace wg::import
