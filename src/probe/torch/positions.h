// Keeps each thread's open operators, so that an allocation can be told its operator and phase.
// That costs far less than recording every operator.
#pragma once

#include "probe/torch/inputs.h"
#include "probe/torch/observer.h"

namespace wg::probe::torch {

// Sets `follow_operators` and `position`. PyTorch hears nothing of this until the first is called.
void OfferPositions(const InputReader& reader, const Recorder& recorder, Observation& observation);

}  // namespace wg::probe::torch
