"""The arithmetic of steps that copies of a program took in turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean, median

from measure.duty_schedule import AFTER_EDGE_NS, BEFORE_EDGE_NS

# A turn's first steps are slow under any tool, since another process has had the caches and GPU.
COLD_STEPS = 2

Span = tuple[int, int]  # From and to, in nanoseconds of the clock that traces have.


@dataclass(frozen=True)
class Turn:
    phase: str
    start_ns: int
    steps_ns: list[int]  # Each begins as the one before ends.


def steps(turns: Sequence[Turn]) -> Iterator[Span]:
    for turn in turns:
        yield from pairwise(accumulate(turn.steps_ns, initial=turn.start_ns))


def warm_ns(turns: Sequence[Turn]) -> list[int]:
    return [step for turn in turns for step in turn.steps_ns[COLD_STEPS:]]


def slowdown(turns: Sequence[Turn], plain: Sequence[Turn]) -> float:
    """The ratio of mean steps, with every step of `turns` counted.

    Each turn is let off only what a cold start costs a plain turn. Left in, that cost would draw
    the ratio towards 1, and would favour a copy whose turns are longer.
    """
    plain_ns = fmean(warm_ns(plain))
    cold_ns = fmean(sum(turn.steps_ns[:COLD_STEPS]) for turn in plain) - COLD_STEPS * plain_ns
    total_ns = sum(sum(turn.steps_ns) - cold_ns for turn in turns)
    return total_ns / sum(len(turn.steps_ns) for turn in turns) / plain_ns


def pause_ms(turns: Sequence[Turn], usual_ns: float) -> float:
    return (max(end - start for start, end in steps(turns)) - usual_ns) / 1e6


def _overlap_ns(step: Span, windows: Sequence[Span]) -> int:
    return sum(max(0, min(step[1], end) - max(step[0], start)) for start, end in windows)


def window_figures(turns: Sequence[Turn], windows: Sequence[Span]) -> dict[str, float]:
    """The share of the steps' time that the windows hold, and what their edges did to a step."""
    spans = list(steps(turns))
    observed_ns = sum(_overlap_ns(span, windows) for span in spans)
    figures = {"observed": observed_ns / sum(end - start for start, end in spans)}
    inside = [span[1] - span[0] for span in spans if _overlap_ns(span, windows)]
    outside = [span[1] - span[0] for span in spans if not _overlap_ns(span, windows)]
    if not inside or not outside:
        return figures
    figures["usual_inside"] = median(inside) / median(outside)
    for name, side in (("on_ms", 0), ("off_ms", 1)):
        near = [(each[side] - BEFORE_EDGE_NS, each[side] + AFTER_EDGE_NS) for each in windows]
        if times := [span[1] - span[0] for span in spans if _overlap_ns(span, near)]:
            figures[name] = (max(times) - median(outside)) / 1e6
    return figures
