"""Turns the steps and the traces of a round of decode's copies into its runs."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from measure.decode_copy import Copy
from measure.runs import READ_ERRORS, Run, RunError, floor_kernels
from measure.served import START_TIMEOUT_S
from measure.step_times import Span, Turn, pause_ms, slowdown, steps, warm_ns, window_figures

# A round counts only if its windows held the share that was asked for, to within these factors.
FAIR_SHARE = (0.9, 1.15)


def _compared(turns: Sequence[Turn], plain: Sequence[Turn]) -> dict[str, float]:
    """Times are scaled to a plain step of 1, so that tools of different phases can be compared."""
    usual_ns = median(warm_ns(plain))
    return {
        "time": slowdown(turns, plain),
        "usual": median(warm_ns(turns)) / usual_ns,
        "turns": len(turns),
        "plain_ms": fmean(warm_ns(plain)) / 1e6,
        "plain_pause_ms": pause_ms(plain, usual_ns),
    }


def _read(copy: Copy, trace: Path) -> tuple[int, list[Span]]:
    """Returns its timed kernels and its windows."""
    summary = copy.runner.ask(["report", str(trace)])
    found = copy.runner.ask(["report", str(trace), "--view", "diagnostics"])
    is_paused = "--paused" in copy.tool.options and not copy.tool.visit
    copy.run.diagnostics = [
        row for row in found if not (is_paused and row["code"] == "no_gpu_work")
    ]
    copy.runner.keep(trace, copy.run)
    windows = [
        (row["start_ns"], row["end_ns"])
        for row in summary.get("windows", [])
        if row["process"] is None and row["end_ns"] is not None
    ]
    return summary["overview"]["kernels"] - summary["overview"]["untimed"], windows


def _check_arrival(copy: Copy) -> None:
    report = ["report", str(copy.visit_trace)]
    until_ns = copy.during("during")[0].start_ns - copy.runner.ask(report)["overview"]["start_ns"]
    if until_ns <= 0 or not copy.runner.ask(
        [*report, "--view", "kernels", "--to", f"{until_ns}ns"]
    ):
        raise RunError("it had recorded no kernel when its timed turns began")


def _check_records(copy: Copy) -> list[Span]:
    """A tool that recorded nothing would pass for a very fast one. Returns the trace's windows."""
    tool, recorded = copy.tool, len(list(steps(copy.turns)))
    windows: list[Span] = []
    copy.program.wait(min(copy.runner.timeout_s, START_TIMEOUT_S))
    if tool.visit:
        kernels, _ = _read(copy, copy.visit_trace)
        recorded = len(list(steps(copy.during("during"))))
        _check_arrival(copy)
    elif tool.kind == "warpglass":
        kernels, windows = _read(copy, copy.trace)
        if copy.schedule:
            spans = steps(copy.turns)
            recorded = sum(any(a <= span[0] < b for a, b in windows) for span in spans)
    elif tool.kind == "floor":
        kernels = floor_kernels(copy.program.errors())
    else:
        return []
    if "--paused" in tool.options and not tool.visit:
        if kernels:
            raise RunError(f"it recorded {kernels} kernels while paused")
    elif kernels < recorded:
        copy.run.trace_error = f"it recorded {kernels} kernels in {recorded} steps"
    copy.run.figures["kernels"] = kernels
    return windows


def _duty_figures(copy: Copy, windows: Sequence[Span]) -> None:
    assert copy.schedule
    figures = copy.run.figures
    figures |= window_figures(copy.during(f"period {copy.tool.name}"), windows)
    first = window_figures(copy.during(f"settling {copy.tool.name}"), windows)
    figures |= {f"first_{name}": first[name] for name in ("on_ms", "off_ms") if name in first}
    least, most = (factor * copy.schedule.share for factor in FAIR_SHARE)
    if not least <= figures["observed"] <= most:
        copy.run.error = f"its windows held {figures['observed']:.1%} of the timed period"
        copy.run.error += f" ({copy.run.trace_error})" * bool(copy.run.trace_error)


def runs_of(copy: Copy, plains: Sequence[Copy]) -> Iterator[Run]:
    """Call it when the copy has been told to end. A visit gives two runs: during it, and after."""
    run, tool = copy.run, copy.tool
    run.turns = [[turn.phase, turn.start_ns, turn.steps_ns] for turn in copy.turns]
    if not run.error and any(plain.run.error for plain in plains):
        run.error = "a plain copy failed"
    if run.error:
        yield run
        return

    def compared(phase: str) -> dict[str, float]:
        bases = plains[:1] if copy in plains else plains
        return _compared(copy.during(phase), [t for base in bases for t in base.during(phase)])

    windows = []
    try:
        windows = _check_records(copy)
    except READ_ERRORS as error:
        run.trace_error = str(error)
    if not tool.visit:
        run.figures |= compared(f"period {tool.name}" if copy.schedule else "all")
        if copy.schedule:
            _duty_figures(copy, windows)
        yield run
        return

    # Two processes differ a little for their whole lives. Here that can be divided out.
    before, during, after = (compared(phase) for phase in ("all", "during", "after"))
    for figures in (during, after):
        figures |= {name: figures[name] / before[name] for name in ("time", "usual")}
    usual_ns = median(warm_ns(copy.during("all")))
    run.figures |= during
    run.figures["on_ms"] = pause_ms(copy.during("arriving"), usual_ns)
    run.figures["off_ms"] = pause_ms(copy.during("leaving"), usual_ns)
    yield run
    yield dataclasses.replace(
        run, tool=f"after_{tool.name}", figures=after, diagnostics=[], turns=[]
    )
