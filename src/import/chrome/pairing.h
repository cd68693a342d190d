// Joins begin and end events into whole spans.
#pragma once

#include <functional>

#include "import/chrome/event.h"
#include "import/notes.h"
#include "store/spool.h"

namespace wg::import::chrome {

inline bool Begins(char phase) { return phase == 'B' || phase == 'b' || phase == 'S'; }
inline bool Ends(char phase) { return phase == 'E' || phase == 'e' || phase == 'F'; }

using SpanSink = std::function<void(const Event& span)>;

// Pairs in file order if that makes sense throughout, since only that order tells overlapping spans
// from nested ones. Otherwise it pairs in time order, as viewers do.
void PairHalves(store::Spool<Event>& halves, const SpanSink& sink, Notes& notes);

}  // namespace wg::import::chrome
