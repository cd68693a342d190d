#include "probe/cuda/guest/callbacks.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "probe/cuda/attaching/quarantine.h"
#include "probe/cuda/guest/activity.h"
#include "probe/cuda/guest/routing.h"
#include "probe/nvtx_listener.h"

namespace wg::probe::cuda::guest {
namespace {

constexpr uint32_t kDomains = 8;
constexpr uint32_t kIds = 2048;
constexpr uint8_t kProbe = 1, kGuest = 2;

struct Subscription {
  CUpti_CallbackFunc callback;
  void* data;
};

// No locks: CUPTI may start the driver, and so the probe, from inside any of the guest's calls.
std::atomic<CUpti_SubscriberHandle> handle;
std::atomic<CUpti_CallbackFunc> probe_callback;
std::atomic<const Subscription*> subscription;
std::atomic<bool> guest_was_seen;
std::array<std::array<std::atomic<uint8_t>, kIds>, kDomains> listeners;
constinit thread_local bool within_probe = false;

bool Known(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return static_cast<uint32_t>(domain) < kDomains && id < kIds;
}

[[gnu::noinline]] void DispatchToBoth(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                      const void* data) {
  const uint8_t wanted = Known(domain, id) ? listeners[domain][id].load() : kGuest;
  // The guest is not shown the probe's own calls.
  const Subscription* guest =
      (wanted & kGuest) != 0 && !within_probe ? subscription.load() : nullptr;
  // The probe is innermost, so that it does not time the guest's work as part of a call.
  const bool exits =
      (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) &&
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_EXIT;
  if (guest != nullptr && !exits) guest->callback(guest->data, domain, id, data);
  if ((wanted & kProbe) != 0) {
    const bool was_within = std::exchange(within_probe, true);
    probe_callback.load()(nullptr, domain, id, data);
    within_probe = was_within;
  }
  if (guest != nullptr && exits) guest->callback(guest->data, domain, id, data);
}

void Dispatch(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (guest_was_seen.load(std::memory_order_relaxed)) [[unlikely]]
    return DispatchToBoth(domain, id, data);
  probe_callback.load(std::memory_order_relaxed)(nullptr, domain, id, data);
}

void DispatchNvtx(uint32_t id, const char* function, const void* parameters, const void* result) {
  // CUpti_NvtxData, whose last field older headers lack.
  const std::array data{static_cast<const void*>(function), parameters, result};
  DispatchToBoth(CUPTI_CB_DOMAIN_NVTX, id, data.data());
}

CUptiResult Subscribe(const nvidia::Cupti& cupti, CUpti_SubscriberHandle* subscriber) {
  CUptiResult result = CUPTI_SUCCESS;
  if (CUpti_SubscriberHandle made = nullptr; handle == nullptr) {
    result = cupti.Subscribe(&made, Dispatch, nullptr);
    if (result == CUPTI_SUCCESS) handle = made;
  }
  if (handle == nullptr) return result;
  *subscriber = handle;
  return CUPTI_SUCCESS;
}

// CUPTI is told to stop a callback only when neither side wants it.
CUptiResult Listen(uint8_t side, bool enable, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (!Known(domain, id)) return SharedCupti()->EnableCallback(enable, handle, domain, id);
  std::atomic<uint8_t>& sides = listeners[domain][id];
  const uint8_t left = enable ? sides |= side : sides &= static_cast<uint8_t>(~side);
  return SharedCupti()->EnableCallback(left != 0, handle, domain, id);
}

void StopGuestsCallbacks(uint32_t domain) {
  for (CUpti_CallbackId id = 0; id < kIds; ++id) {
    if ((listeners[domain][id] & kGuest) == 0) continue;
    Listen(kGuest, false, static_cast<CUpti_CallbackDomain>(domain), id);
  }
}

bool IsGuests(CUpti_SubscriberHandle subscriber) {
  return subscription != nullptr && subscriber == handle;
}

// ---- The stand-ins ----

CUptiResult GuestSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* data) {
  if (subscriber == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  if (subscription != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  {
    const auto not_while_detaching = KeepOut();
    guest_was_seen = true;
  }
  AwaitEndOfQuarantine();
  const CUptiResult result = Subscribe(*SharedCupti(), subscriber);
  if (result != CUPTI_SUCCESS) return result;
  nvtx_listener = DispatchNvtx;
  // Never freed, since another thread may be calling it when the guest unsubscribes.
  subscription = new Subscription{callback != nullptr ? callback : [](auto...) {}, data};
  return CUPTI_SUCCESS;
}

// The start of CUpti_SubscriberParams. The last field came with CUPTI 13.2.
struct SubscriberParameters {
  size_t bytes;
  std::array<uint64_t, 3> names;
  uint8_t allows_others;
};

// A guest that is refused the interface for several subscribers falls back on the one for one.
CUptiResult GuestSubscribeNamed(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                                void* data, const SubscriberParameters* parameters) {
  if (parameters != nullptr && parameters->bytes > offsetof(SubscriberParameters, allows_others) &&
      parameters->allows_others != 0) {
    return CUPTI_ERROR_NOT_SUPPORTED;
  }
  return GuestSubscribe(subscriber, callback, data);
}

CUptiResult GuestUnsubscribe(CUpti_SubscriberHandle subscriber) {
  // Some guests unsubscribe after they have finalised, and CUPTI lets them.
  if (subscriber == nullptr || subscriber != handle) return CUPTI_ERROR_INVALID_PARAMETER;
  DropSubscription();
  return CUPTI_SUCCESS;
}

CUptiResult GuestEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (!IsGuests(subscriber)) return CUPTI_ERROR_INVALID_PARAMETER;
  const CUptiResult result = Listen(kGuest, enable != 0, domain, id);
  // The guest's own copy may know functions that this one does not.
  return result == CUPTI_ERROR_INVALID_PARAMETER && BroughtOtherCupti() ? CUPTI_SUCCESS : result;
}

CUptiResult GuestEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain) {
  if (!IsGuests(subscriber) || !Known(domain, 0)) return CUPTI_ERROR_INVALID_PARAMETER;
  if (enable == 0) {
    StopGuestsCallbacks(domain);
    return CUPTI_SUCCESS;
  }
  for (std::atomic<uint8_t>& sides : listeners[domain]) sides |= kGuest;
  return SharedCupti()->EnableDomain(1, handle, domain);
}

CUptiResult GuestEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle subscriber) {
  if (!IsGuests(subscriber)) return CUPTI_ERROR_INVALID_PARAMETER;
  for (uint32_t domain = 1; domain < kDomains; ++domain) {
    GuestEnableDomain(enable, subscriber, static_cast<CUpti_CallbackDomain>(domain));
  }
  return CUPTI_SUCCESS;
}

CUptiResult GuestGetCallbackState(uint32_t* enabled, CUpti_SubscriberHandle subscriber,
                                  CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (enabled == nullptr || !IsGuests(subscriber) || !Known(domain, id)) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  *enabled = (listeners[domain][id] & kGuest) != 0;
  return CUPTI_SUCCESS;
}

}  // namespace

CUptiResult SubscribeProbe(const nvidia::Cupti& cupti, CUpti_SubscriberHandle* subscriber,
                           CUpti_CallbackFunc callback) {
  probe_callback = callback;
  return Subscribe(cupti, subscriber);
}

CUptiResult EnableProbeCallback(uint32_t enable, CUpti_SubscriberHandle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return Listen(kProbe, enable != 0, domain, id);
}

bool IsSubscribed() { return handle != nullptr; }
bool WasSeen() { return guest_was_seen; }

void OnUnsubscribed() {
  handle = nullptr;
  for (auto& domain : listeners) std::ranges::fill(domain, 0);
}

void DropSubscription() {
  if (subscription.exchange(nullptr) == nullptr) return;
  for (uint32_t domain = 0; domain < kDomains; ++domain) StopGuestsCallbacks(domain);
}

std::span<const StandIn> CallbackStandIns() {
  static const StandIn kAll[] = {
      {"cuptiSubscribe", GuestSubscribe},
      {"cuptiSubscribe_v2", GuestSubscribeNamed},
      {"cuptiUnsubscribe", GuestUnsubscribe},
      {"cuptiEnableCallback", GuestEnableCallback},
      {"cuptiEnableDomain", GuestEnableDomain},
      {"cuptiEnableAllDomains", GuestEnableAllDomains},
      {"cuptiGetCallbackState", GuestGetCallbackState},
  };
  return kAll;
}

}  // namespace wg::probe::cuda::guest
