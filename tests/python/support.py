"""Points the package at the build. Import it before `warpglass`."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
import warnings
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", SOURCE / "build"))
WARPGLASS = BUILD / "bin/warpglass"
FAST = SOURCE / "tests/explain/captures/needless_sync-fixed.wg"
SLOW = SOURCE / "tests/explain/captures/needless_sync-slow.wg"
PYTORCH = SOURCE / "tests/import/fixtures/pytorch.json"
DUCKDB = BUILD / "lib/warpglass/duckdb/libduckdb.so"

needs_sql = unittest.skipUnless(DUCKDB.exists(), "DuckDB is not installed")

sys.path.insert(0, str(SOURCE / "python"))
os.environ.update(
    COLUMNS="100",
    PYTHONDONTWRITEBYTECODE="1",
    PYTHONPATH=f"{SOURCE / 'python'}:{HERE}",
    WARPGLASS_CACHE_DIR=str(BUILD / "tests/cache"),
    WARPGLASS_EXECUTABLE=str(WARPGLASS),
)


def run_with_clients():
    """Starts this test file again in the Python that has pandas and Jupyter, or skips it."""
    python = SOURCE / "build/deps/clients/bin/python"
    if not python.exists():
        print(f"{python} is not installed.")
        sys.exit(77)
    if not python.samefile(sys.executable):
        os.execv(python, [python, *sys.argv])


def printed(*words):
    return subprocess.run([WARPGLASS, *words], capture_output=True, text=True, check=False).stdout


def printed_json(command, *words):
    return json.loads(printed(command, "--format", "json", *words))


def calls(table):
    return {row["name"]: row["calls"] for row in table}


def nested_ranges(trace):
    """The names of a trace's ranges in order, with a space for each range that encloses one."""
    rows = trace.sql("SELECT name, thread, start_ns, end_ns FROM ranges ORDER BY start_ns")

    def encloses(outer, inner):
        in_time = outer["start_ns"] < inner["start_ns"] and inner["end_ns"] <= outer["end_ns"]
        return in_time and outer["thread"] == inner["thread"]

    assert all(row["end_ns"] is not None for row in rows), rows
    return [" " * sum(encloses(outer, row) for outer in rows) + row["name"] for row in rows]


class InFolder(unittest.TestCase):
    """Each test runs in an empty working folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.folder = Path.cwd()
        warnings.filterwarnings("ignore", "(?s).*no_gpu_work")

    def run_python(self, script, *, under=()):
        """Runs a script that must succeed, in a process of its own."""
        Path("script.py").write_text(textwrap.dedent(script))
        words = [*under, sys.executable, "script.py"]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def write_kernels(self, file, names):
        """A trace in Chrome's JSON, with a launch of 5 us for each name."""
        kernel = {"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, "dur": 5}
        events = [
            {**kernel, "name": name, "ts": 10 * i, "args": {"device": 0, "stream": 7}}
            for i, name in enumerate(names)
        ]
        Path(file).write_text(json.dumps({"traceEvents": events}))
        return file
