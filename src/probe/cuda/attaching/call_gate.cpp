#include "probe/cuda/attaching/call_gate.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <deque>

#include "probe/guard.h"

namespace wg::probe::cuda {
namespace {

constexpr int64_t kLookPeriodNs = 20'000;

// A cache line each, since threads write to them in every call.
struct alignas(64) Slot {
  CallGate::Presence presence = CallClass::kNone;
  std::atomic<bool> taken = false;
};

auto& slots = *new std::deque<Slot>;  // Under LockInheritedTables.
constinit thread_local Slot* own_slot = nullptr;

std::array<std::atomic<int>, 4> closers;  // By CallClass.
std::atomic<int64_t> opens_by_ns;
constinit thread_local int closed_here = 0;

bool Stops(CallClass call) {
  const auto last = closers.begin() + static_cast<int>(call);
  return closed_here == 0 && std::any_of(closers.begin(), last + 1, [](int n) { return n > 0; }) &&
         os::NowNs() < opens_by_ns;
}

bool AnyOtherIn(CallClass calls) {
  const auto lock = LockInheritedTables();
  return std::ranges::any_of(
      slots, [&](const Slot& slot) { return &slot != own_slot && slot.presence >= calls; });
}

}  // namespace

CallGate::Closed::Closed(CallClass calls, int64_t settle_ns, int64_t longest_ns)
    : closers_(closers[static_cast<size_t>(calls)]) {
  opens_by_ns = std::max<int64_t>(opens_by_ns, os::NowNs() + longest_ns);
  ++closed_here;
  ++closed;
  if (closers_++ == 0) os::SleepNs(settle_ns);
}

CallGate::Closed::~Closed() {
  --closers_;
  --closed;
  --closed_here;
}

CallGate::Presence& CallGate::OwnPresence() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* slot) { static_cast<Slot*>(slot)->taken = false; });
    return created;
  }();
  if (own_slot == nullptr) {
    const auto lock = LockInheritedTables();
    const auto free = std::ranges::find_if(slots, [](const Slot& slot) { return !slot.taken; });
    own_slot = free != slots.end() ? &*free : &slots.emplace_back();
    own_slot->taken = true;
    pthread_setspecific(key, own_slot);
  }
  return own_slot->presence;
}

void CallGate::ForgetCalls() {
  const auto lock = LockInheritedTables();
  for (Slot& slot : slots) slot.presence = CallClass::kNone;
}

void CallGate::Pass(CallClass call, Presence& presence) {
  // The gate may close again before the thread has said that it is back in its call.
  while (Stops(call)) {
    ++waiters;
    const CallClass said = presence.exchange(CallClass::kNone);
    while (Stops(call)) os::SleepNs(kLookPeriodNs);
    presence = said;
    --waiters;
  }
}

bool CallGate::AwaitEndOf(CallClass calls, int64_t deadline_ns) {
  while (AnyOtherIn(calls)) {
    if (os::NowNs() > deadline_ns) return false;
    os::SleepNs(kLookPeriodNs);
  }
  return true;
}

}  // namespace wg::probe::cuda
