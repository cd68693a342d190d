#pragma once

#include <sys/types.h>

#include <string_view>

namespace wg::cli {

// A line of progress at the bottom of the terminal. The traced program writes to the same terminal,
// so that row is taken out of the scrolling region, and neither disturbs the other.
class StatusLine {
 public:
  // It shows only while standard error is a terminal on which `job_group` is in the foreground.
  explicit StatusLine(pid_t job_group) : job_group_(job_group) {}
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
