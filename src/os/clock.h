#pragma once

#include <cstdint>
#include <ctime>

#include "os/cpu/cpu.h"

namespace wg::os {

inline constexpr int64_t kMillisecondNs = 1'000'000;
inline constexpr int64_t kSecondNs = 1'000'000'000;

inline int64_t ReadClockNs(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecondNs + now.tv_nsec;
}

// The clock of every stored time. Neither NTP nor an administrator steps or slews it.
inline int64_t NowNs() { return ReadClockNs(CLOCK_MONOTONIC_RAW); }
inline int64_t WallNs() { return ReadClockNs(CLOCK_REALTIME); }

// Whether the TSC, or its like on Arm, runs at one rate and agrees between cores.
bool HasStableTsc();

// The cheapest time stamp: the TSC if `use_tsc`, else NowNs.
inline uint64_t ReadTicks(bool use_tsc) {
  if (use_tsc) [[likely]]
    return cpu::ReadTsc();
  return static_cast<uint64_t>(NowNs());
}

// All three clocks at one moment.
struct ClockReading {
  uint64_t ticks = 0;
  int64_t time_ns = 0;
  int64_t wall_ns = 0;
};
ClockReading ReadClocks(bool use_tsc);

// May return early if a signal arrives. Safe in a signal handler.
void SleepNs(int64_t duration_ns);

inline timespec ToTimespec(int64_t ns) { return {ns / kSecondNs, ns % kSecondNs}; }

}  // namespace wg::os
