"""Compares two tools that were run in the same rounds."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

RESAMPLES = 2000
# With fewer rounds than this, the bootstrap's interval misses far more than 5% of the time.
MIN_ROUNDS = 5

METHOD = (
    "Figures are medians over the rounds; a ratio or difference is that of the medians.\n"
    "In brackets is its 95% interval: a percentile bootstrap that resamples whole rounds\n"
    f"{RESAMPLES} times. It needs {MIN_ROUNDS} rounds."
)

# The 97.5th percentile of Student's t, from MIN_ROUNDS - 1 degrees of freedom on.
STUDENT_T = (2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160, 2.145, 2.131)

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


def middle(values: Sequence[float]) -> Estimate:
    return difference([(value, 0) for value in values])


def mean(values: Sequence[float]) -> Estimate:
    """With Student's interval, which unlike a bootstrap's is wide enough for a few rounds."""
    centre, count = fmean(values), len(values)
    if count < MIN_ROUNDS:
        return Estimate(centre, None)
    row = count - MIN_ROUNDS
    t = STUDENT_T[row] if row < len(STUDENT_T) else 1.96 + 2.6 / (count - 1)
    reach = t * stdev(values) / math.sqrt(count)
    return Estimate(centre, (centre - reach, centre + reach))


def mean_ratio(pairs: Pairs) -> Estimate:
    """The geometric mean of the rounds' own ratios."""
    logs = mean([math.log(left / right) for left, right in pairs])
    interval = logs.interval and (math.exp(logs.interval[0]), math.exp(logs.interval[1]))
    return Estimate(math.exp(logs.value), interval)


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
