#include "collectives/traffic.h"

namespace wg::collectives {

int64_t Traffic::SizeOf(uint32_t communicator) const {
  if (communicator == kNone) return kNull;
  const Communicator& known = communicators[communicator];
  return known.size != kNull || !missing_ranks.empty() ? known.size : std::ssize(known.members);
}

void Traffic::CompleteSizes() {
  for (Call& call : calls) {
    if (call.bytes != kNull || call.part_bytes == kNull || !HasParts(call.operation)) continue;
    if (const int64_t size = SizeOf(call.communicator); size != kNull)
      call.bytes = call.part_bytes * size;
  }
}

double Traffic::BusBytes(const Call& call) const {
  const int64_t ranks = SizeOf(call.communicator);
  if (call.bytes == kNull || (ranks < 2 && !IsMessage(call.operation))) return 0;
  return static_cast<double>(call.bytes) * BusFactor(call.operation, ranks);
}

}  // namespace wg::collectives
