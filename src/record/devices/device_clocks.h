#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "record/assemble/process_scope.h"

namespace wg::record {

// Places devices' own clocks on the trace's. Each command was stamped as queued while its call
// ran, which bounds the offset from both sides. The offset moves only as far as a new pair of
// bounds forces it to, so it closes in on the true one, follows drift, and never puts work before
// its call.
class DeviceClocks {
 public:
  explicit DeviceClocks(ProcessScope& scope) : scope_(scope) {}

  void Add(const wire::DeviceClock& reading);
  std::optional<int64_t> ToNs(uint16_t device, uint64_t device_ns) const;

 private:
  struct Clock {
    uint64_t offset_ns = 0;  // Modulo 2^64: a device may count from anywhere.
    int64_t written_ns = 0;
  };

  ProcessScope& scope_;
  std::map<uint16_t, Clock> clocks_;
};

}  // namespace wg::record
