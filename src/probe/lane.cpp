#include "probe/lane.h"

namespace wg::probe {

uint16_t Lane::FindOrSend(const char* name) {
  if (name == nullptr) return 0;
  const uint32_t epoch = names_epoch.load(std::memory_order_relaxed);
  if (epoch != epoch_ || used_slots_ > kSlots / 2) {
    slots_.fill({});
    used_slots_ = 0;
    epoch_ = epoch;
  }
  size_t index = FirstSlot(name);
  for (; slots_[index].name != nullptr; index = (index + 1) % kSlots) {
    if (slots_[index].name == name) return slots_[index].number;
  }
  // Numbers go round a cycle longer than the table, so one that was just returned is never the next
  // to be given again.
  const uint16_t number = last_number_ % kSlots + 1;
  if (!Write(wire::Name{.number = number}, name)) return 0;
  slots_[index] = {name, number};
  ++used_slots_;
  return last_number_ = number;
}

}  // namespace wg::probe
