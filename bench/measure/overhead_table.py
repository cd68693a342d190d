"""Turns the overhead benchmark's whole runs into their tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median

from measure import stats
from measure.runs import FLOOR_POOL_BYTES, TOOLS, WORKLOADS, Run, expected_kernels
from measure.text import aligned

Rows = list[list[str]]

# The parts of the stated cost that are outside the time of a launch.
PAID_ONCE = ("start-up", "CUPTI set-up")

# A workload, a tool, the tool that it is compared with, and the most that their ratio may be.
RATIO_TARGETS = (
    ("decode", "warpglass", "floor", 1.05),
    ("llama", "warpglass", "floor", 1.05),
    ("llama", "memory", "warpglass", 1.10),
    ("llama", "memory", "history", 1.0),
    ("decode", "full", "plain", 1.35),
    ("decode", "full", "kineto_full", 1.0),
)
MOST_STATED_ERROR = 0.3
# Names are stored once, so the size is judged only on a run of about a minute.
MOST_BYTES_A_LAUNCH, LONG_RUN_MS = 12, 55_000


def render(runs: Iterable[Run]) -> str:
    groups: dict[tuple[str, int], list[Run]] = defaultdict(list)
    for run in runs:
        groups[run.workload, run.steps].append(run)
    blocks = [block for group in groups.values() for block in _Group(group).blocks()]
    return "\n\n".join([*blocks, stats.METHOD])


def problems(runs: Iterable[Run]) -> Iterator[str]:
    found: Counter[str] = Counter()
    for run in runs:
        if run.error:
            found[f"{run.tool} FAILED: {run.error}"] += 1
        if run.trace_error:
            found[f"{run.tool} is NOT CONFIRMED: {run.trace_error}"] += 1
        for row in run.diagnostics:
            if row["severity"] != "info":
                found[f"{run.tool} {row['severity']}: {row['code']}"] += 1
    if found:
        yield "\n".join(f"  {count} x {text}" for text, count in found.items())


def _span(values: Sequence[float]) -> str:
    if not values:
        return ""
    low, high = f"{min(values):.0f}", f"{max(values):.0f}"
    return low if low == high else f"{low} to {high}"


def _median(values: Sequence[float], digits: int) -> str:
    return f"{median(values):.{digits}f}" if values else ""


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


class _Group:
    """The runs of one workload at one size."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self.workload, self.steps = runs[0].workload, runs[0].steps
        seen = dict.fromkeys(run.tool for run in runs if not run.error)
        self.tools = [tool for tool in dict.fromkeys([*TOOLS, *seen]) if tool in seen]
        self.traced = [tool for tool in self.tools if self.values(tool, "exit_lag_ms")]

    def by_round(self, tool: str, figure: str) -> dict[str, float]:
        return {
            r.round: r.figures[figure] for r in self.runs if r.tool == tool and figure in r.figures
        }

    def values(self, tool: str, figure: str) -> list[float]:
        return list(self.by_round(tool, figure).values())

    def pairs(self, tool: str, base: str, figure: str) -> stats.Pairs:
        ours, theirs = self.by_round(tool, figure), self.by_round(base, figure)
        return [(ours[key], theirs[key]) for key in ours if key in theirs and tool != base]

    def compare(
        self, how: Callable[[stats.Pairs], stats.Estimate], tool: str, base: str, figure: str
    ) -> str:
        pairs = self.pairs(tool, base, figure)
        return how(pairs).format(3 if how is stats.ratio else 1) if pairs else ""

    def blocks(self) -> Iterator[str]:
        yield f"== {self.workload}, {self.steps} steps"
        metrics = WORKLOADS[self.workload].metrics
        printed = [name for name in metrics if any(name in run.figures for run in self.runs)]
        tables = [self.times(metric) for metric in printed]
        tables += [self.records(), self.memory(), self.stated_costs(), self.cost_parts()]
        tables.append([["target", "figure", "result", ""], *self.targets()])
        yield from (aligned(rows) for rows in tables if len(rows) > 1)
        yield from problems(self.runs)

    def times(self, metric: str) -> Rows:
        bases = [tool for tool in self.tools if tool in TOOLS and tool not in self.traced]
        if "warpglass" in self.tools and len(self.traced) > 1:
            bases.append("warpglass")  # What an option adds to plain tracing.
        rows = [["tool", "rounds", metric, *(f"/ {base}" for base in bases)]]
        for tool in self.tools:
            values = self.values(tool, metric)
            ratios = [
                self.compare(stats.ratio, tool, base, metric)
                if base in ("plain", "floor") or tool in self.traced
                else ""
                for base in bases
            ]
            rows.append([tool, str(len(values)), _median(values, 3), *ratios])
        return rows

    def records(self) -> Rows:
        expected = expected_kernels(self.workload, self.steps)
        wanted = str(expected) if expected else _span(self.values("floor", "kernels"))
        rows = [
            ["tool", "kernels", "expected", "untimed", "dropped", "bytes a launch", "exit lag, ms"]
        ]
        for tool in self.tools:
            counts, sizes = self.by_round(tool, "kernels"), self.by_round(tool, "file_bytes")
            if not (kernels := list(counts.values())):
                continue
            sized = [(sizes[key], counts[key]) for key in sizes if counts.get(key)]
            dropped = [
                sum(row["count"] or 1 for row in run.diagnostics if "drop" in row["code"])
                for run in self.runs
                if run.tool == tool and "untimed" in run.figures and not run.trace_error
            ]
            lags = self.values(tool, "exit_lag_ms")
            rows.append([
                tool,
                _span(kernels),
                wanted,
                _span(self.values(tool, "untimed")),
                _span(dropped),
                stats.ratio(sized).format(2) if sized else "",
                f"{median(lags):.0f}, at most {max(lags):.0f}" if lags else "",
            ])  # fmt: skip
        return rows

    def memory(self) -> Rows:
        rows = [["tool", "target's peak, MiB", "- plain", "- floor", "- floor without its pool"]]
        pool_mib = FLOOR_POOL_BYTES / 2**20
        for tool in self.tools:
            poolless = [(a, b - pool_mib) for a, b in self.pairs(tool, "floor", "peak_mib")]
            traced = tool in self.traced
            rows.append([
                tool,
                _median(self.values(tool, "peak_mib"), 1),
                self.compare(stats.difference, tool, "plain", "peak_mib"),
                self.compare(stats.difference, tool, "floor", "peak_mib") if traced else "",
                stats.difference(poolless).format(1) if traced and poolless else "",
            ])  # fmt: skip
        return rows

    def stated_and_measured(self, tool: str) -> Iterator[tuple[str, float, stats.Estimate]]:
        """The summary's own account of its cost, beside the slow-down. The most exact is last."""
        costs = [run.costs for run in self.runs if run.tool == tool and run.costs]
        if not costs:
            return

        def stated_ms(without: Sequence[str]) -> float:
            kept = [[part for part in parts if part["name"] not in without] for parts in costs]
            return median(sum(part["total_ns"] or 0 for part in parts) / 1e6 for parts in kept)

        cases = [("whole process, ms", stated_ms(()), "process_ms", 1.0)]
        if launches := expected_kernels(self.workload, self.steps):
            cases.append(
                ("a launch, us", stated_ms(PAID_ONCE) / launches * 1e3, "us_per_kernel", 1)
            )
        if steps := self.values(tool, "all_steps"):
            # The parts are host time, of which a step that waits for the GPU feels only some.
            replayed = self.values(tool, "stated_ms_per_step")
            step_ms = median(replayed) if replayed else stated_ms(PAID_ONCE) / steps[0]
            cases.append(("a step, ms", step_ms, "mean_ms_per_step", 1))
            if plain_costs := self.values("plain", "mean_cost_per_step"):
                unit_ms = median(self.values("plain", "mean_ms_per_step")) / median(plain_costs)
                cases.append(("a step without drift, ms", step_ms, "mean_cost_per_step", unit_ms))
        for label, stated, figure, unit in cases:
            if pairs := self.pairs(tool, "plain", figure):
                yield label, stated, stats.difference([(a * unit, b * unit) for a, b in pairs])

    def stated_costs(self) -> Rows:
        rows = [["tool", "cost", "stated", "measured", "stated / measured"]]
        for tool in self.traced:
            for label, stated, measured in self.stated_and_measured(tool):
                digits = 1 if label.startswith("whole") else 3
                share = f"{stated / measured.value:.2f}" if measured.value > 0 else ""
                rows.append([tool, label, f"{stated:.{digits}f}", measured.format(digits), share])
        return rows

    def targets(self) -> Iterator[list[str]]:
        """Ratios are judged on means, which count the steps on which a trace takes detail."""
        for workload, tool, base, most in RATIO_TARGETS:
            for metric in ("mean_cost_per_step", "mean_ms_per_step"):
                if workload == self.workload and (pairs := self.pairs(tool, base, metric)):
                    ratio, target = stats.ratio(pairs), f"{tool} / {base} <= {most:g}"
                    yield [target, metric, ratio.format(3), _verdict(ratio.value <= most)]
        for tool in ("warpglass", "full"):
            for label, stated, measured in list(self.stated_and_measured(tool))[-1:]:
                target = f"{tool}: stated / measured within {MOST_STATED_ERROR:.0%}"
                share = stated / measured.value if measured.value > 0 else float("inf")
                yield [target, label, f"{share:.2f}", _verdict(abs(share - 1) <= MOST_STATED_ERROR)]
        sizes, kernels = self.values("warpglass", "file_bytes"), self.values("warpglass", "kernels")
        if sizes and kernels and median(kernels):
            size = median(sizes) / median(kernels)
            run_ms = median(self.values("warpglass", "process_ms"))
            yield [
                f"warpglass: bytes a launch <= {MOST_BYTES_A_LAUNCH}",
                f"a run of {run_ms / 1e3:.0f} s",
                f"{size:.2f}",
                _verdict(size <= MOST_BYTES_A_LAUNCH) if run_ms >= LONG_RUN_MS else "too short",
            ]

    def cost_parts(self) -> Rows:
        parts = defaultdict(list)
        for run in self.runs:
            for part in run.costs:
                if part["total_ns"] is not None:
                    parts[run.tool, part["name"]].append(part["total_ns"] / 1e6)
        rows = [[tool, name, _median(times, 1)] for (tool, name), times in parts.items()]
        return [["tool", "part of the stated cost", "ms"], *rows]
