#include "probe/nvtx/nccl.h"

#include <array>
#include <map>
#include <tuple>

#include "probe/guard.h"
#include "probe/nvtx/schemas.h"
#include "probe/stacks/hash.h"
#include "probe/stacks/stacks.h"

namespace wg::probe::nvtx {
namespace {

// A stack takes longer than all else that a collective costs. A job repeats its collectives in one
// order, so only the first few of each pair of neighbours get one. That includes the call at which
// a rank leaves the order, as it does when it skips a collective.
class RecentOrder {
 public:
  bool IsNew(uint64_t schema, const NcclCall& call) {
    using stacks::Mix;
    constexpr uint8_t kWithStack = 8;
    // Messages between experts differ in size every time.
    const uint64_t detail = call.is_message ? call.peer : call.bytes;
    const uint64_t key = Mix(Mix(Mix(0, schema), call.communicator), detail);
    const uint64_t pair = Mix(Mix(0, std::exchange(last_, key)), key);
    uint8_t& count = counts_[(pair >> 32) % counts_.size()];
    if (count == kWithStack) return false;
    ++count;
    return true;
  }

 private:
  uint64_t last_ = 0;
  std::array<uint8_t, 2048> counts_{};
};

constinit thread_local RecentOrder recent_order;

// Only here are the calls of all threads seen in their order. They count also while nothing is
// recorded, so that ranks which begin to record at different times agree.
int64_t NextInSequence(uint64_t schema, const NcclCall& call) {
  static auto& counts = *new std::map<std::tuple<uint64_t, uint64_t, int32_t>, int64_t>;
  int64_t sequence = -1;
  Guarded([&] {
    const auto lock = LockInheritedTables();
    sequence = ++counts[{call.communicator, call.is_message ? schema : 0,
                         call.is_message ? call.peer : 0}];
  });
  return sequence;
}

}  // namespace

void SendNcclPayload(Domain domain, const Payload* payloads, size_t count) noexcept {
  if (!IsNccl(domain) || payloads == nullptr || count == 0) return;
  std::optional<NcclCall> call = ReadNcclPayload(domain, payloads[0]);
  if (!call) return;
  if (call->bytes >= 0 && call->communicator != 0)
    call->sequence = NextInSequence(payloads[0].schema, *call);
  ThreadState* thread = ThreadState::Get();
  if (thread == nullptr) return;
  if (call->bytes >= 0 && thread->session.capture().on() &&
      (thread->session.settings().stacks || recent_order.IsNew(payloads[0].schema, *call))) {
    stacks::BeforeCollective(*thread);
  }
  thread->lane.Write(static_cast<const wire::NcclPayload&>(*call));
}

}  // namespace wg::probe::nvtx
