"""Turns the runs of tools that took turns into tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from measure import stats
from measure.overhead_table import RATIO_TARGETS, Rows, problems
from measure.runs import TOOLS, Run
from measure.text import aligned

METHOD = (
    "A ratio is that of mean times within a round, and then the geometric mean over the rounds.\n"
    f"In brackets is its 95% interval by Student's t, which needs {stats.MIN_ROUNDS} rounds.\n"
    "Medians and quartiles leave out rare costs and slow turns, so no target goes by them.\n"
    "A pause is the worst step near a switch, less the usual step."
)
# Like RATIO_TARGETS.
TARGETS = (
    *((name, "warpglass", "floor", 1.02) for name in ("launch", "threads", "graph")),
    ("decode", "paused", "plain", 1.01),
    ("decode", "duty", "plain", 1.02),
    *RATIO_TARGETS,
)
INTERVAL_ENDS_BELOW = {"paused": 1.04, "duty": 1.04}
RATIOS = {"time": "", "usual": "medians ", "fast": "lower quartiles "}
PAUSES = {
    "on_ms": "turning on",
    "off_ms": "turning off",
    "first_on_ms": "turning on, first time",
    "first_off_ms": "turning off, first time",
    "plain_pause_ms": "none: plain copies beside it",
}


def render(runs: Iterable[Run]) -> str:
    groups: dict[tuple[str, int], list[Run]] = defaultdict(list)
    for run in runs:
        groups[run.workload, run.steps].append(run)
    blocks = [block for group in groups.values() for block in _Group(group).blocks()]
    return "\n\n".join([*blocks, METHOD])


class _Group:
    def __init__(self, runs: list[Run]) -> None:
        self.runs, self.workload = runs, runs[0].workload
        self.counted = [run for run in runs if not run.error]
        seen = dict.fromkeys(run.tool for run in self.counted)
        self.tools = [tool for tool in dict.fromkeys([*TOOLS, *seen]) if tool in seen]

    def values(self, tool: str, figure: str) -> dict[str, float]:
        runs = (run for run in self.counted if run.tool == tool and figure in run.figures)
        return {run.round: run.figures[figure] for run in runs}

    def ratio(self, tool: str, base: str, figure: str = "time") -> stats.Estimate | None:
        ours, theirs = self.values(tool, figure), self.values(base, figure)
        pairs = [(ours[key], theirs[key]) for key in ours if key in theirs and tool != base]
        return stats.mean_ratio(pairs) if pairs else None

    def blocks(self) -> Iterator[str]:
        steps = self.runs[0].steps
        yield f"== {self.workload}, in turns" + (f" of {steps} steps" if steps else "")
        tables = [self.times(), self.windows(), self.pauses()]
        tables.append([["target", "result", ""], *self.targets()])
        yield from (aligned(rows) for rows in tables if len(rows) > 1)
        yield from problems(self.runs)

    def times(self) -> Rows:
        is_decode = self.workload == "decode"
        columns = [(base, "time") for base in ("plain", "floor") if base in self.tools]
        columns += [("plain", "usual")] if is_decode else [("floor", "usual"), ("floor", "fast")]
        heads = [f"{RATIOS[figure]}/ {base}" for base, figure in columns]
        rows = [["tool", "rounds", "turns", "ms a step" if is_decode else "us a kernel", *heads]]
        rows[0].append("kernels a round" * is_decode)
        for tool in self.tools:
            times, units = self.values(tool, "time"), self.values(tool, "plain_ms")
            ratios = [self.ratio(tool, base, figure) for base, figure in columns]
            kernels = self.values(tool, "kernels").values()
            rows.append([
                tool,
                str(len(times)),
                f"{sum(self.values(tool, 'turns').values()):.0f}",
                f"{fmean(time * units.get(key, 1) for key, time in times.items()):.3f}",
                *(ratio.format(3) if ratio else "" for ratio in ratios),
                f"{fmean(kernels):.0f}" if kernels else "",
            ])  # fmt: skip
        return rows

    def windows(self) -> Rows:
        rows = [["tool", "observed share of the timed steps", "median step, inside / outside"]]
        for tool in self.tools:
            if shares := list(self.values(tool, "observed").values()):
                observed = f"{fmean(shares):.2%}, from {min(shares):.2%} to {max(shares):.2%}"
                inside = list(self.values(tool, "usual_inside").values())
                rows.append([tool, observed, stats.mean(inside).format(3) if inside else ""])
        return rows

    def pauses(self) -> Rows:
        rows = [["tool", "switch", "a round's longest pause, ms", "longest of all"]]
        for tool in self.tools:
            for figure, label in PAUSES.items():
                if self.values(tool, "on_ms") and (found := [*self.values(tool, figure).values()]):
                    rows.append([tool, label, stats.mean(found).format(1), f"{max(found):.1f}"])
        return rows

    def targets(self) -> Iterator[list[str]]:
        for workload, tool, base, most in TARGETS:
            if workload != self.workload or not (ratio := self.ratio(tool, base)):
                continue
            target, limit = f"{tool} / {base} <= {most:g}", INTERVAL_ENDS_BELOW.get(tool)
            result = ratio.format(3)
            if shares := self.values(tool, "observed").values():
                result += f", {fmean(shares):.1%} observed"
            if any(run.trace_error for run in self.counted if run.tool in (tool, base)):
                verdict = "NOT CONFIRMED"
            elif not ratio.interval:
                verdict = "too few rounds"
            elif ratio.value > most or (limit and ratio.interval[1] >= limit):
                verdict = "MISSED"
            else:
                verdict = "met" if limit or ratio.interval[1] <= most else "met, but not surely"
            yield [target + (f", ending below {limit:g}" if limit else ""), result, verdict]
