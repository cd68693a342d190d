#include "analysis/totals/window_words.h"

#include <fmt/core.h>

#include "analysis/table/units.h"

namespace wg::analysis {

std::string ObservedInWords(int64_t observed_ns, int64_t run_ns, int64_t windows) {
  return fmt::format("{} observed of {}, in {}", FormatDuration(observed_ns),
                     FormatDuration(run_ns), Counted(windows, "window"));
}

std::vector<std::string> ObservedNotes(const store::Trace& trace) {
  const model::CaptureWindows windows(trace);
  if (windows.count() < 2) return {};
  return {fmt::format(
      "capture was on for {} of {}, in {}. All figures are for that time; none is scaled up.",
      FormatDuration(windows.total_ns()), FormatDuration(model::Extent(trace).length_ns()),
      Counted(windows.count(), "window"))};
}

std::string CutStepsInWords(const model::CaptureWindows& windows, bool has_steps) {
  if (!windows.cut_anywhere()) return "";
  if (has_steps) return "steps that the edge of a capture window cut are left out.";
  return fmt::format(
      "no whole steps were found in the {} of {}{}. If the program has steps, {} too short for "
      "them.",
      Counted(windows.count(), "capture window"), windows.count() > 1 ? "about " : "",
      FormatDuration(windows.total_ns() / windows.count()),
      windows.count() > 1 ? "the windows were" : "the window was");
}

}  // namespace wg::analysis
