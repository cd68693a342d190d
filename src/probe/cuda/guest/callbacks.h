// Shares CUPTI's one subscription between the probe and the guest: each gets the callbacks that it
// has asked for. Taking turns would not do, since PyTorch's profiler never unsubscribes.
#pragma once

#include <span>

#include "nvidia/cupti.h"
#include "probe/cuda/guest/stand_in.h"

namespace wg::probe::cuda::guest {

// The probe's cuptiSubscribe and cuptiEnableCallback.
CUptiResult SubscribeProbe(const nvidia::Cupti& cupti, CUpti_SubscriberHandle* subscriber,
                           CUpti_CallbackFunc callback);
CUptiResult EnableProbeCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id);

// The subscription that both sides share has ended. Whoever subscribes next makes a new one.
void OnUnsubscribed();

// Whether CUPTI has the subscription that both sides share.
bool IsSubscribed();
// Whether a guest has ever had one.
bool WasSeen();
// The guest gets no more callbacks, and may subscribe again.
void DropSubscription();

std::span<const StandIn> CallbackStandIns();

}  // namespace wg::probe::cuda::guest
