// The probe's part of `warpglass inspect`. Sampling runs beside the CUDA back end. Counting takes
// its place: CUPTI counts nothing in a process whose kernels it traces.
#pragma once

#include <optional>
#include <string>

#include "nvidia/cupti.h"
#include "probe/session.h"
#include "wire/inspection.h"

namespace wg::probe::cuda {

struct Inspection {
  // Nothing unless the program runs under `warpglass inspect`.
  static std::optional<Inspection> Find(Session& session);

  std::string folder;
  wire::InspectPlan plan;
};

// The CUDA back end, which sees the program's calls through us.
struct Timeline {
  Backend* backend = nullptr;
  CUpti_CallbackFunc callback = nullptr;
};

// `subscriber` must have been given OnInspectingCallback.
void StartInspecting(Session& session, const nvidia::Cupti& cupti,
                     CUpti_SubscriberHandle subscriber, Inspection inspection, Timeline timeline);
void OnInspectingCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data);

}  // namespace wg::probe::cuda
