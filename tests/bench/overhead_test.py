"""The overhead benchmark's statistics, and its whole runs on stand-ins for the GPU programs."""

import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))
from measure import stats  # noqa: E402

WORKLOAD = """
[ -z "$CUDA_INJECTION64_PATH" ] || { TIME=5; echo "floor: kernels=200000 calls=1" >&2; }
case "$2" in kineto) TIME=8 ;; proton) echo "no module named triton" >&2; exit 1 ;; esac
echo "us_per_kernel=${TIME:-4} cost_per_step=${TIME:-4} ms_per_step=${TIME:-4}"
"""
WARPGLASS = """
case "$*" in
  trace*) head -c 1000000 /dev/zero >"$3"
          while [ "$1" != -- ]; do [ "$1" != --stacks ] || TIME=6.6; shift; done; shift
          TIME=${TIME:-6} exec "$@" ;;
  *kernels*) echo '[{"calls": 199990, "untimed": 0}, {"calls": 10, "untimed": 3}]' ;;
  *diagnostics*) echo '[{"severity": "warning", "code": "records_dropped", "count": 7}]' ;;
  *) echo '{"costs": [{"name": "start-up", "count": 1, "total_ns": 9000000},
                      {"name": "launches", "count": 200000, "total_ns": 300000000}]}' ;;
esac
"""


class Statistics(unittest.TestCase):
    def test_compares_medians(self):
        pairs = [(3, 1), (100, 2), (5, 4)]
        self.assertEqual(stats.ratio(pairs), stats.Estimate(2.5, None))
        self.assertEqual(stats.difference(pairs), stats.Estimate(3, None))

    def test_drift_that_hits_both_tools_cancels(self):
        estimate = stats.ratio([(2 * speed, speed) for speed in (1, 5, 2, 9, 3, 7)])
        self.assertEqual(estimate, stats.Estimate(2, (2, 2)))

    def test_interval_holds_the_truth_and_narrows_with_rounds(self):
        chance = random.Random(1)

        def interval(rounds):
            def noise():
                return math.exp(chance.gauss(0, 0.1))

            return stats.ratio([(1.2 * noise(), noise()) for _ in range(rounds)]).interval

        few = [interval(stats.MIN_ROUNDS) for _ in range(100)]
        many = [interval(30) for _ in range(20)]
        self.assertGreaterEqual(sum(low <= 1.2 <= high for low, high in few), 90)
        self.assertGreaterEqual(sum(low <= 1.2 <= high for low, high in many), 18)
        self.assertLess(max(high - low for low, high in many), 0.3)

    def test_interval_of_a_mean_ratio_misses_one_time_in_twenty(self):
        chance = random.Random(1)
        for rounds in (stats.MIN_ROUNDS, 8, 20):
            samples = (
                [(1.2 * math.exp(chance.gauss(0, 0.02)), 1) for _ in range(rounds)]
                for _ in range(2000)
            )
            intervals = [stats.mean_ratio(pairs).interval for pairs in samples]
            held = sum(low <= 1.2 <= high for low, high in intervals)
            self.assertAlmostEqual(held / 2000, 0.95, delta=0.015)
        self.assertIsNone(stats.mean_ratio([(2, 1)] * (stats.MIN_ROUNDS - 1)).interval)


class Script(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.build = Path(folder.name)
        self.results = self.build / "results.jsonl"
        self.program("bench/storm", WORKLOAD)
        self.program("bin/warpglass", WARPGLASS)
        stopwatch = Path(os.environ["WARPGLASS_BUILD_DIR"]) / "bench/stopwatch"
        (self.build / "bench/stopwatch").symlink_to(stopwatch)

    def program(self, name, script):
        path = self.build / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("#!/bin/sh" + script)
        path.chmod(0o755)

    def overhead(self, *options, status=0):
        fixed = ["--whole-runs", "--build", self.build, "--python", self.build / "bench/storm"]
        command = [sys.executable, "-B", BENCH / "overhead.py", *fixed, "--results", self.results]
        done = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return re.sub(" +", " ", done.stdout)

    def tools_run(self):
        return [json.loads(line)["tool"] for line in self.results.read_text().splitlines()]

    def test_reports_every_figure(self):
        table = self.overhead("--workloads", "launch", "--rounds", "5", "--variant", "slow=TIME=9")
        self.assertIn("warpglass 5 6.000 1.500 [1.500, 1.500] 1.200 [1.200, 1.200]", table)
        self.assertIn("slow 5 9.000 2.250", table)
        self.assertRegex(table, r"stacks 5 6.600 1.650 .* 1.100 \[1.100, 1.100\]\n")
        self.assertIn("warpglass 200000 200000 3 7 5.00 [5.00, 5.00]", table)
        self.assertIn("warpglass a launch, us 1.500 2.000 [2.000, 2.000] 0.75", table)
        self.assertIn("warpglass whole process, ms 309.0", table)
        self.assertIn("5 x warpglass warning: records_dropped", table)

    def test_order_rotates(self):
        self.overhead("--workloads", "train", "--rounds", "3", "--tools", "plain,floor")
        self.assertEqual(self.tools_run(), ["plain", "floor", "floor", "plain", "plain", "floor"])

    def test_failing_tool_is_reported_and_left_out(self):
        table = self.overhead("--workloads", "decode", status=1)
        self.assertIn("2 x proton FAILED: exit status 1: no module named triton", table)
        self.assertIn("kineto 5 8.000 2.000", table)

    def test_floor_that_did_not_load_does_not_count(self):
        self.program("bench/storm", "\necho us_per_kernel=4")
        table = self.overhead("--workloads", "graph", "--tools", "floor", status=1)
        self.assertIn("floor FAILED: the floor was not loaded", table)

    def test_hang_is_ended(self):
        self.program("bench/storm", "\nsleep 100")
        table = self.overhead("--workloads=graph", "--tools=plain", "--timeout=0.1", status=1)
        self.assertIn("plain FAILED: no end after 0.1 s", table)

    def test_budget_ends_the_rounds_and_results_combine(self):
        for _ in range(2):
            self.overhead("--workloads", "threads", "--budget", "0")
        self.assertIn("warpglass 2 6.000 1.500 1.200", self.overhead("--table", self.results))


if __name__ == "__main__":
    unittest.main()
