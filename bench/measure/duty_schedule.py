"""Where the shortest windows of `trace --duty` lie, as src/record/duty/schedule.cpp has them.

This only plans when to measure. What counts is the windows that the trace then has.
"""

from collections.abc import Iterator
from itertools import count

SECOND_NS = 10**9
# How long before a window's edge, and after it, a step may feel the switch.
BEFORE_EDGE_NS, AFTER_EDGE_NS = SECOND_NS // 10, 6 * SECOND_NS // 10
UNITS_IN_GAP, OCTAVES, MASK = 1 << 16, 20, (1 << 64) - 1


def _noise(octave: int, knot: int) -> int:
    bits = (knot * OCTAVES + octave) * 0x9E3779B97F4A7C15 & MASK
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
    return (bits ^ bits >> 31) % UNITS_IN_GAP - UNITS_IN_GAP // 2


def _walk(window: int) -> int:
    total = 0
    for octave in range(OCTAVES):
        length = 1 << octave
        knot, along = divmod(window, length)
        height_permille = (314 if octave % 2 else 222) << (octave // 2)
        line = _noise(octave, knot) * (length - along) + _noise(octave, knot + 1) * along
        total += int(line * height_permille / (1000 * length))
    return total


class DutySchedule:
    """All times are of the wall clock."""

    def __init__(self, percent: float) -> None:
        whole, share = 100_000, round(percent * 1000)
        self.share = share / whole
        self.window_ns = max(1_200_000_000, 1_500_000_000 * share // (whole - share))
        self.period_ns = self.window_ns + self.window_ns // share * (whole - share)

    def starts_ns(self, from_ns: int) -> Iterator[int]:
        low, high = from_ns // self.period_ns - 1024, from_ns // self.period_ns + 1024
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self._start_ns(middle) < from_ns else (low, middle)
        return map(self._start_ns, count(low))

    def fair_period_ns(self, from_ns: int) -> int:
        """The first start of a period that holds one window with both of its switches, and no more.

        The gaps between windows vary, so a period that began anywhere could hold none, or two.
        """
        begin_ns = from_ns
        while True:
            end_ns = begin_ns + self.period_ns
            starts = self.starts_ns(begin_ns - self.window_ns - AFTER_EDGE_NS)
            first_ns, second_ns = next(starts), next(starts)
            if (
                begin_ns + 2 * BEFORE_EDGE_NS <= first_ns
                and first_ns + self.window_ns + AFTER_EDGE_NS <= end_ns
                and end_ns + 3 * BEFORE_EDGE_NS <= second_ns
            ):
                return begin_ns
            begin_ns += BEFORE_EDGE_NS

    def _start_ns(self, window: int) -> int:
        gap_ns = self.period_ns - self.window_ns
        return window * self.period_ns + gap_ns // UNITS_IN_GAP * _walk(window)
