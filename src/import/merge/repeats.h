// Tools leave one run in several files: XLA an xplane.pb and two JSON files, rocprofv3 one for each
// format, SGLang its ranks' files and their merger. Such files are told by their events' times.
#pragma once

#include <string>
#include <vector>

#include "store/trace.h"

namespace wg::import {

// Removes each trace whose events another one has too, and returns a sentence about each.
std::vector<std::string> DropRepeats(std::vector<store::Trace>& traces);

}  // namespace wg::import
