// Says when `--duty` captures: it follows the schedule, at the level that the program's steps need.
// It reads no clock. Only the starts of windows come from the wall clock, so stepping that can
// neither stretch a window nor repeat one.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "record/duty/schedule.h"
#include "record/duty/window_length.h"

namespace wg::record {

class DutyCycle {
 public:
  explicit DutyCycle(double percent) : schedule_(percent) {}

  // Whether to capture at this moment.
  bool Update(int64_t now_ns, int64_t wall_ns);
  // Ends a window early, which then says nothing about steps. Update may begin another at once.
  void Interrupt();

  // A program has begun to use a GPU or ranges.
  void OnProbe() { has_probe_ = true; }
  // Other hosts may record the rest of the job, so only the schedule's own windows are of use.
  void OnRank() { has_ranks_ = true; }
  // A process has attached CUPTI for this window.
  void OnAttached() { attached_windows_ += !std::exchange(has_attached_, true); }
  // `what` stands for a kernel's name or a graph.
  void OnLaunch(uint64_t what, int64_t launch_ns, int64_t gpu_ns) {
    counts_.Add(what, launch_ns, gpu_ns);
  }
  // For those outside the windows too.
  void OnRange(int64_t process, int64_t thread, std::string_view name, int64_t start_ns,
               int64_t end_ns);

 private:
  // In the trace's time.
  struct Window {
    int64_t end_ns;
    int64_t paid_ns;  // By then the share has made up for it.
    int level;
  };

  std::optional<Window> Scheduled(int64_t now_ns, int64_t wall_ns);
  std::optional<Window> Early(int64_t now_ns, int64_t wall_ns);
  int Level(int64_t now_ns);
  int LevelForSteps(int64_t now_ns);
  void Judge();

  DutySchedule schedule_;
  StepRanges step_ranges_;
  WindowCounts counts_;
  int counted_level_ = 0;
  std::optional<Window> last_;
  bool awaits_judging_ = false, last_was_early_ = false;
  bool has_probe_ = false, has_ranks_ = false, has_seen_work_ = false;
  std::optional<int64_t> early_due_ns_;
  int early_windows_ = 0;
  int attached_windows_ = 0;
  bool has_attached_ = false;
};

}  // namespace wg::record
