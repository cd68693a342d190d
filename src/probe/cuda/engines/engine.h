// The ways of measuring CUDA work. Each takes its orders from the wire::EnginePlan in the session's
// settings, and sends its results as records.
#pragma once

#include "nvidia/cupti.h"
#include "nvidia/driver.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// What the injection has set up.
struct Cuda {
  Session& session;
  nvidia::Driver driver;
  nvidia::Cupti cupti;
  CUpti_SubscriberHandle subscriber;
  uint64_t injected_ticks;  // When it began.
  bool driver_runs;         // Else this is inside cuInit, and there is no context yet.
};

// CUPTI calls `callback` itself, so that choosing an engine costs a launch nothing. It gets no
// calls until `start` has enabled some.
struct Engine {
  CUpti_CallbackFunc callback;
  void (*start)(const Cuda& cuda);
};

Engine TimelineEngine();
// The range profiler zeroes kernels' times and stretches their calls, so it has no timeline.
Engine RangeProfilerEngine();
// Beside a timeline.
Engine PcSamplingEngine();
// CUPTI counts no instructions in a process whose kernels it traces, so this has no timeline
// either.
Engine SassMetricsEngine();

// For an engine that runs beside the timeline. Both do nothing unless that has been started.
void OnTimelineCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
void FinishTimeline();

}  // namespace wg::probe::cuda
