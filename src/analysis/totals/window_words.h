// What to say of a trace whose capture windows the recorder chose.
#pragma once

#include <string>
#include <vector>

#include "model/capture_windows.h"

namespace wg::analysis {

// "6.00 s observed of 60.20 s, in 6 windows"
std::string ObservedInWords(int64_t observed_ns, int64_t run_ns, int64_t windows);

// For any table of a trace with several windows. Else there is none.
std::vector<std::string> ObservedNotes(const store::Trace& trace);

// What the windows did to the steps, as a sentence with no capital. Empty if they cut nothing.
std::string CutStepsInWords(const model::CaptureWindows& windows, bool has_steps);

}  // namespace wg::analysis
