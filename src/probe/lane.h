#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/lane_writer.h"

namespace wg::probe {

// A lane that sends each name once. Names are known by their address, so a launch neither copies
// nor measures a string.
class Lane : public wire::LaneWriter {
 public:
  using LaneWriter::LaneWriter;

  // The number by which this lane's next record can refer to `name`; 0 for null. The text at that
  // address must not change until ForgetNames is called. A record may use two numbers.
  uint16_t NameNumber(const char* name) {
    const Slot& slot = slots_[FirstSlot(name)];
    if (slot.name == name && epoch_ == names_epoch.load(std::memory_order_relaxed)) [[likely]] {
      return slot.number;
    }
    return FindOrSend(name);
  }

  // For all lanes: some name's memory is about to be freed.
  static void ForgetNames() { names_epoch.fetch_add(1, std::memory_order_relaxed); }

 private:
  static constexpr int kSlotBits = 11;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;

  struct Slot {
    const char* name = nullptr;
    uint16_t number = 0;
  };

  static size_t FirstSlot(const char* name) {
    return (reinterpret_cast<uintptr_t>(name) * 0x9e3779b97f4a7c15) >> (64 - kSlotBits);
  }
  [[gnu::cold]] uint16_t FindOrSend(const char* name);

  static inline std::atomic<uint32_t> names_epoch;
  uint32_t epoch_ = names_epoch;
  uint16_t used_slots_ = 0;
  uint16_t last_number_ = 0;
  std::array<Slot, kSlots> slots_;
};

}  // namespace wg::probe
