// What call_frames.h declares, for 64-bit Arm: only enough to refuse.
#include "os/cpu/call_frames.h"

#if defined(__aarch64__)

namespace wg::os::cpu {

const CallConvention kCalls{.supported = false};

ThreadPosition PositionOf(const GeneralRegisters&) { return {}; }
uint32_t KeptResult(const GeneralRegisters&, std::string_view) { return 0; }
GeneralRegisters LeavingSystemCall(GeneralRegisters, long, long) { return {}; }
GeneralRegisters RepeatingSystemCall(GeneralRegisters, long) { return {}; }
GeneralRegisters ReplacingSystemCall(GeneralRegisters, long, uint64_t) { return {}; }
GeneralRegisters EnteringFunction(GeneralRegisters, uint64_t, uint64_t,
                                  const std::array<uint64_t, 3>&) {
  return {};
}
std::string SignalFrame(uint64_t, const GeneralRegisters&, uint64_t, uint64_t) { return {}; }
std::optional<uint64_t> BlockedSignalsOfFrame(std::string_view) { return {}; }
std::string VectorStateForFrame(std::string state) { return state; }
std::string WithDefaultFloatingPoint(std::string state) { return state; }
uint64_t ErrnoOffsetAddress(std::string_view, uint64_t) { return 0; }
long SystemCallLoadedBy(std::string_view, std::span<const long>) { return -1; }

}  // namespace wg::os::cpu

#endif
