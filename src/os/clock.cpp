#include "os/clock.h"

#include <limits>

#include "os/file.h"

namespace wg::os {

bool HasStableTsc() {
  if (*cpu::kTscClockSource == '\0') return true;
  // The kernel checks the TSC across cores, and takes it off this list if it fails.
  const auto sources =
      ReadSmallFile("/sys/devices/system/clocksource/clocksource0/available_clocksource");
  return sources &&
         (" " + *sources).find(std::string(" ") + cpu::kTscClockSource + " ") != std::string::npos;
}

ClockReading ReadClocks(bool use_tsc) {
  // The tightest of a few tries is one that was not interrupted.
  ClockReading best;
  uint64_t best_width = std::numeric_limits<uint64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = ReadTicks(use_tsc);
    const int64_t time_ns = NowNs();
    const int64_t wall_ns = WallNs();
    const uint64_t width = ReadTicks(use_tsc) - before;
    if (width >= best_width) continue;
    best_width = width;
    best = {use_tsc ? before + width / 2 : static_cast<uint64_t>(time_ns), time_ns, wall_ns};
  }
  return best;
}

void SleepNs(int64_t duration_ns) {
  const timespec duration = ToTimespec(duration_ns);
  nanosleep(&duration, nullptr);
}

}  // namespace wg::os
