#pragma once

#include <string_view>

#include "os/process_info.h"

namespace wg::cli {

// A line of progress at the bottom of the terminal. The traced program writes to the same terminal,
// so that row is taken out of the scrolling region, and neither disturbs the other.
class StatusLine {
 public:
  // It shows only while standard error is a terminal on which the group of `process` is in the
  // foreground. 0 stands for this process.
  explicit StatusLine(pid_t process = 0) : job_group_(os::ProcessGroupOf(process)) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { Clear(); }

  // `text` is ASCII.
  void Show(std::string_view text);
  void Clear();

 private:
  pid_t job_group_;
  int row_ = 0;  // The one that we hold.
};

}  // namespace wg::cli
