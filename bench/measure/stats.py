"""Compares two tools that were run in the same rounds."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

RESAMPLES = 2000
# With fewer rounds than this, the bootstrap's interval misses far more than 5% of the time.
MIN_ROUNDS = 5

METHOD = (
    "Figures are medians over the rounds; a ratio or difference is that of the medians.\n"
    "In brackets is its 95% interval: a percentile bootstrap that resamples whole rounds\n"
    f"{RESAMPLES} times. It needs {MIN_ROUNDS} rounds."
)

Pairs = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None

    def format(self, digits: int) -> str:
        text = f"{self.value:.{digits}f}"
        if self.interval:
            text += f" [{self.interval[0]:.{digits}f}, {self.interval[1]:.{digits}f}]"
        return text


def ratio(pairs: Pairs) -> Estimate:
    return _estimate(pairs, lambda left, right: left / right)


def difference(pairs: Pairs) -> Estimate:
    return _estimate(pairs, lambda left, right: left - right)


def _estimate(pairs: Pairs, compare: Callable[[float, float], float]) -> Estimate:
    def of(sample: Pairs) -> float:
        left, right = zip(*sample, strict=True)
        return compare(median(left), median(right))

    if len(pairs) < MIN_ROUNDS:
        return Estimate(of(pairs), None)
    # A round stays together, so that drift which hits both tools alike does not widen the interval.
    chance = random.Random(0)
    values = sorted(of(chance.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    return Estimate(of(pairs), (values[tail], values[-1 - tail]))
