// What the recorder hears from whoever started it, one byte a message.
#pragma once

#include <cstdint>

namespace wg::record {

enum class Message : uint8_t {
  kTargetExited = 'x',  // The next byte is its exit code.
  kTargetKilled = 'k',  // The next byte is the signal.
  kTerminating = 'e',   // Someone has asked the job to end.
  kToggle = 't',
  kDump = 'd',
  kStop = 's',
};

}  // namespace wg::record
