// Everything that passes from the probes to the assembler. The assembler reads no clock and no
// file, so a feed that was saved on a GPU machine gives the same trace anywhere.
#pragma once

#include <cstdint>
#include <string>

#include "os/clock.h"
#include "wire/ring_reader.h"

namespace wg::record {

struct ProcessStart {
  int64_t pid = 0;
  int64_t parent_pid = 0;
  std::string name;
  std::string command;
};

// The state of a process's ring after a drain.
struct RingState {
  uint64_t complete_until_ticks = 0;  // All that was committed before this has been passed on.
  uint64_t dropped_records = 0;
  int64_t stalled_ns = 0;
};

class Feed {
 public:
  virtual ~Feed() = default;

  // Two come first. Each is later than all the records that follow it, until the next.
  virtual void OnClock(const os::ClockReading& reading) = 0;
  // It may come again for a process, with more recent facts.
  virtual void OnProcess(uint32_t process, const ProcessStart& start) = 0;
  virtual void OnSlice(uint32_t process, const wire::Slice& slice) = 0;
  virtual void OnDrained(uint32_t process, const RingState& state) = 0;
  virtual void OnProcessEnd(uint32_t process, wire::Ending ending) = 0;
};

}  // namespace wg::record
