// Judges how long the windows of `--duty` must be to hold several whole steps. It runs in the
// recorder for days, so it builds no model and keeps only a bounded number of counts.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <unordered_map>

namespace wg::record {

// Ranges that are named like steps say how long a step is, and they arrive between windows too.
class StepRanges {
 public:
  void Add(int64_t process, int64_t thread, std::string_view name, int64_t start_ns,
           int64_t end_ns);
  // The period of the outermost such ranges that still go on.
  std::optional<int64_t> PeriodNs(int64_t now_ns);

 private:
  struct Series {
    int64_t start_ns = 0, end_ns = 0;  // Of its latest range.
    std::array<int64_t, 3> periods_ns{};
    int64_t periods = 0;
    bool fills_period = false;
  };

  std::map<std::tuple<int64_t, int64_t, uint64_t>, Series> series_;  // By process, thread and stem.
};

// Without them, it goes by what recurs from window to window. A part of a long step looks like a
// loop of its layers, but then some of what recurs is rare or missing, or the launches pause.
class WindowCounts {
 public:
  // `level` is the window's own.
  void Begin(int64_t start_ns, int64_t length_ns, int level);
  // A launch or a range, with the time that it took. Those outside the window are ignored.
  void Add(uint64_t what, int64_t time_ns, int64_t duration_ns);
  bool has_work() const { return total_ > 0; }
  // The level that the window calls for. It may lie beyond the schedule's.
  int End();

  size_t remembered() const { return counts_.size(); }

 private:
  struct Count {
    int64_t count = 0;
    double duration_ns = 0;
    int64_t last_window = 0;  // The latest before this one that had it; 0 if none.
    int windows = 0;          // How many did, up to two.
    bool was_substantial = false;
  };

  int64_t StepsByPauses() const;

  std::unordered_map<uint64_t, Count> counts_;
  int64_t start_ns_ = 0, length_ns_ = 0;
  int level_ = 0;
  int64_t total_ = 0;
  uint64_t active_parts_ = 0;  // A bit for each 64th of the window.
  int64_t window_ = 1;         // It counts those with work.
  bool paused_before_ = false;
  int ample_windows_ = 0;  // In a row.
  int patience_ = 3;       // How many of them it takes to shorten the windows.
  bool has_shortened_ = false;
};

// Equal for names that differ only in their digits.
uint64_t StemHash(std::string_view name);

// Three whole steps lie within any four periods.
inline constexpr int64_t kStepsInWindow = 4;

}  // namespace wg::record
