// Exact counters, from the wire into the trace.
#pragma once

#include <string_view>

#include "record/assemble/process_scope.h"
#include "wire/record_view.h"

namespace wg::record {

void OnMeasurement(ProcessScope& scope, const wire::RecordView& record);

// At the end of a run of exact counters: says what such a trace lacks.
void DescribeMeasuring(RunScope& run);

// `why` is a CounterError's message.
void ReportNoCounters(RunScope& run, std::string_view why);

}  // namespace wg::record
