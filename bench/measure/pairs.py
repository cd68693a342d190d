"""The slow and fixed examples, and how `explain` did on each."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/slow_and_fixed"
# An example's name begins with the kind of advice that it should get.
KINDS = (
    "alignment",
    "allocation_in_loop",
    "attention",
    "blocking_io",
    "compilation",
    "copy_overlap",
    "fusion",
    "garbage_collection",
    "host_work",
    "input_pipeline",
    "layout",
    "needless_sync",
    "optimizer",
    "page_faults",
    "pageable_copy",
    "precision",
    "small_grid",
    "tiny_launches",
)
MOST_SAVING_ERROR = 0.25

Explanation = dict[str, Any]


@dataclass(frozen=True)
class Pair:
    source: Path
    kind: str

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def held_out(self) -> bool:
        """Whether it was written only after the model of savings was fixed."""
        return self.source.parent.name == "held_out"

    def command(self, build: Path) -> list[str]:
        if self.source.suffix == ".py":
            return [sys.executable, str(self.source)]
        return [str(build / "examples" / self.name)]

    def fault_lines(self) -> list[int]:
        lines = enumerate(self.source.read_text().splitlines(), 1)
        return [number for number, line in lines if "The fault" in line]


def find_pairs() -> list[Pair]:
    pairs = []
    for folder in (EXAMPLES, EXAMPLES / "held_out"):
        for source in sorted(folder.glob("*")):
            if source.suffix in (".cu", ".py") and source.stem != "example":
                kind = next((kind for kind in KINDS if source.stem.startswith(kind)), None)
                if kind is None:
                    sys.exit(f"The name of {source} begins with none of {', '.join(KINDS)}.")
                pairs.append(Pair(source, kind))
    return pairs


@dataclass(frozen=True)
class Score:
    """By default, that of a pair that did not run."""

    pair: Pair
    cells: tuple[str, ...] = ("FAILED", *[""] * 7)
    line_and_cure: bool = False
    saving: bool = False
    not_again: bool = False

    HEADING = (
        *("example", "first advice", "at", "step, ms", "found step", "saves, ms", "of the step"),
        *("predicted", "error", "missed"),
    )

    def row(self) -> list[str]:
        checks = {"line or cure": self.line_and_cure, "saving": self.saving}
        checks["not again"] = self.not_again
        missed = ", ".join(name for name, met in checks.items() if not met)
        return [self.pair.name, *self.cells, missed]


def score(pair: Pair, timings: str, slow: Explanation, fixed: Explanation) -> Score:
    """`timings` is what the pair printed with no profiler."""
    slow_ms, fixed_ms = (
        median(map(float, re.findall(rf"\b{form}_ms=(\S+)", timings))) for form in ("slow", "fixed")
    )
    measured_ms = slow_ms - fixed_ms
    first = slow["advice"][0] if slow["advice"] else {}
    file, line = Path(first.get("file") or "").name, first.get("line")
    steps = int(re.findall(r"all_steps=(\d+)", timings)[0])
    # Where an inner loop is taken for the steps, the saving is for one of its passes.
    passes = max(1, round((slow["verdict"]["steps"] or 0) / steps))
    if first.get("step_saving_ns") is None:
        step_saving_ns = (first.get("saving_ns") or 0) / steps
    else:
        step_saving_ns = first["step_saving_ns"] * passes
    error = step_saving_ns / 1e6 / measured_ms - 1 if measured_ms > 0 else float("inf")
    found_step_ns = slow["verdict"]["step_ns"]
    cells = (
        first.get("kind", "none"),
        f"{'line ' if file == pair.source.name else file + ':'}{line}" if file else "",
        f"{slow_ms:.3f}",
        f"{f'{passes} x ' * (passes > 1)}{found_step_ns / 1e6:.3f}" if found_step_ns else "",
        f"{measured_ms:.3f}",
        f"{measured_ms / slow_ms:.0%}",
        f"{step_saving_ns / 1e6:.3f}",
        f"{error:+.0%}",
    )
    right_line = file == pair.source.name and line in pair.fault_lines()
    return Score(
        pair,
        cells,
        line_and_cure=right_line and first["kind"] == pair.kind,
        saving=abs(error) <= MOST_SAVING_ERROR,
        not_again=all(advice["kind"] != pair.kind for advice in fixed["advice"]),
    )
