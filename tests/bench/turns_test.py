"""The overhead benchmark's turns: their arithmetic, and the script with a real recorder and no GPU.

Tests share their machine, so only the arithmetic is held to exact figures.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from itertools import islice, pairwise
from pathlib import Path

HERE = Path(__file__).resolve().parent
BENCH, BUILD = HERE.parents[1] / "bench", Path(os.environ["WARPGLASS_BUILD_DIR"])
sys.path.insert(0, str(BENCH))
from measure import turns_table  # noqa: E402
from measure.duty_schedule import SECOND_NS, DutySchedule  # noqa: E402
from measure.runs import Run  # noqa: E402
from measure.served import shuffled  # noqa: E402
from measure.step_times import Turn, slowdown, window_figures  # noqa: E402

MS = 10**6
# The real one, but that traces seem to have kernels, and that `--pid` records a wait.
WARPGLASS = f"""#!/bin/sh
real={BUILD}/bin/warpglass
case "$*" in
  "trace --pid"*) exec $real trace -q -o "$5" -- sh -c 'trap "exit 0" INT; sleep 100 & wait' ;;
  report*-paused.wg*) ;;
  report*--to*) echo '[{{"calls": 1}}]'; exit ;;
  report*) $real "$@" | sed 's/"kernels": 0,/"kernels": 1000000,/'; exit ;;
esac
exec $real "$@"
"""


class Arithmetic(unittest.TestCase):
    PLAIN = [Turn("", 0, [9, 5, 4, 4, 4])] * 3

    def test_cold_starts_neither_dilute_a_cost_nor_favour_long_turns(self):
        self.assertEqual(slowdown([Turn("", 0, [10, 6, 5, 5, 5])], self.PLAIN), 1.25)
        self.assertEqual(slowdown([Turn("", 0, [9, 5, *[4] * 98])], self.PLAIN), 1)

    def test_a_pause_counts_even_in_a_turns_first_step(self):
        self.assertEqual(slowdown([Turn("", 0, [49, 5, *[4] * 98])], self.PLAIN), 1.1)

    def test_windows_give_their_share_and_their_pauses(self):
        times = [*[4] * 500, 40, *[5] * 192, 4, 24, *[4] * 1000, 300, *[4] * 668]
        turn = Turn("", 0, [each * MS for each in times])
        self.assertEqual(
            window_figures([turn], [(2000 * MS, 3000 * MS)]),
            {"observed": 0.1, "usual_inside": 1.25, "on_ms": 36, "off_ms": 20},
        )

    def test_a_fair_period_holds_one_whole_window(self):
        schedule = DutySchedule(10)
        for seconds in range(1_800_000_000, 1_800_000_700, 7):
            begin_ns = schedule.fair_period_ns(seconds * SECOND_NS)
            first_ns, second_ns = islice(schedule.starts_ns(begin_ns - schedule.window_ns), 2)
            self.assertLess(begin_ns, first_ns)
            self.assertLess(first_ns + schedule.window_ns, begin_ns + schedule.period_ns)
            self.assertGreater(second_ns, begin_ns + schedule.period_ns)

    def test_each_tool_follows_each_other_one_as_often(self):
        tools = [tool for order in islice(shuffled("abc"), 3000) for tool in order]
        counts = Counter(pairwise(tools))
        self.assertEqual(len(counts), 6)
        self.assertLess(max(counts.values()) / min(counts.values()), 1.2)

    def test_a_target_needs_five_rounds_a_narrow_interval_and_records(self):
        def verdict(*ratios, trace_error=""):
            runs = [
                Run("decode", 12, tool, str(key), {"time": time}, trace_error=trace_error, turns=[])
                for key, ratio in enumerate(ratios)
                for tool, time in (("plain", 1), ("paused", ratio))
            ]
            return re.search(r"paused / plain.*  (.*)", turns_table.render(runs))[1]

        self.assertEqual(verdict(1, 1.01, 1, 1.01, 1), "met")
        self.assertEqual(verdict(1, 1, 1, 1), "too few rounds")
        self.assertEqual(verdict(*[1.011] * 5), "MISSED")
        self.assertEqual(verdict(0.9, 1.1, 0.9, 1.1, 1), "MISSED")
        self.assertEqual(verdict(*[1] * 5, trace_error="empty"), "NOT CONFIRMED")


class Script(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.build = Path(folder.name)
        self.results = self.build / "results.jsonl"
        for name in ("bin", "bench"):
            (self.build / name).mkdir()
        (self.build / "lib").symlink_to(BUILD / "lib")
        (self.build / "bench/storm").symlink_to(BUILD / "tests/bench/stand_in_storm")
        (self.build / "bench/libfloor.so").symlink_to(BUILD / "tests/bench/libstand_in_floor.so")
        (self.build / "bin/warpglass").write_text(WARPGLASS)
        (self.build / "bin/warpglass").chmod(0o755)

    def overhead(self, *options, status=0, **variables):
        fixed = ["--build", self.build, "--results", self.results]
        variables |= {"PYTHONPATH": str(HERE / "stand_ins"), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, BENCH / "overhead.py", *fixed, *options],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.stderr, "")
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout)
        return re.sub(" +", " ", done.stdout)

    def decode(self, *options, **more):
        return self.overhead("--workloads=decode", "--rounds=1", "--seconds=0.2", *options, **more)

    def figures(self, tool):
        runs = map(json.loads, self.results.read_text().splitlines())
        return next(run["figures"] for run in runs if run["tool"] == tool)

    def test_storm_switches_in_one_process_and_results_combine(self):
        for _ in range(5):
            self.overhead("--workloads=graph", "--tools=plain,floor,peer", "--budget=0")
        self.assertRegex(self.overhead("--table", self.results), r"floor 5 5 \S+ \S+ \[.*\]")

    def test_storm_doubts_tracers_that_recorded_nothing(self):
        table = self.overhead("--workloads=launch", "--budget=0", status=1, FLOOR_IS_BLIND="1")
        self.assertIn("floor is NOT CONFIRMED: a turn recorded 0 of", table)
        self.assertIn("warpglass is NOT CONFIRMED: a turn recorded 0 of", table)
        self.assertRegex(table, r"warpglass / floor <= 1.02 \S+ NOT CONFIRMED")

    def test_storm_gives_up_on_a_floor_that_is_refused(self):
        table = self.overhead("--workloads=threads", status=1, FLOOR_REFUSES="1")
        self.assertIn("2 x floor FAILED: in a turn of floor: exit status 1: CUPTI refused", table)

    def test_decode_goes_on_without_copies_that_fail_or_hang(self):
        tools = ["--tools=paused,floor,warpglass,kineto,proton", "--variant=stuck=HANGS=1"]
        table = self.decode(*tools, "--rounds=2", status=1)
        for tool in ("plain", "control", "paused", "floor", "warpglass", "kineto"):
            self.assertIn(f"\n {tool} 2 ", table)
        self.assertIn("2 x stuck FAILED: no answer after 8 s", table)
        self.assertIn("2 x proton FAILED: exit status 1", table)
        self.assertNotIn("NOT CONFIRMED", table)

    def test_decode_times_a_duty_cycle_over_the_recorders_own_window(self):
        # On a busy machine the share may be too far off for the round to count.
        self.decode(
            "--tools=plain", "--steps=4", "--variant=cycle=PERCENT=25 --duty 25", status=None
        )
        figures = self.figures("cycle")
        self.assertAlmostEqual(figures["observed"], 0.25, delta=0.1)
        # The stand-in pauses where duty_schedule.py says that a window opens.
        self.assertGreater(figures["on_ms"], 150)
        self.assertIn("first_on_ms", figures)

    def test_decode_is_timed_during_and_after_visits(self):
        table = self.decode("--tools=pid,block")
        for tool in ("pid", "block"):
            self.assertIn(f"\n after_{tool} 1 ", table)
            self.assertIn(f"\n {tool} turning off ", table)


if __name__ == "__main__":
    unittest.main()
