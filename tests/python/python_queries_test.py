"""`warpglass.open` answers as the commands do. It needs only the standard library."""

import copy
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import unittest
from pathlib import Path
from unittest import mock

from support import (
    FAST,
    PYTORCH,
    SLOW,
    SOURCE,
    WARPGLASS,
    InFolder,
    calls,
    needs_sql,
    printed,
    printed_json,
)

import warpglass


class Tables(InFolder):
    def test_a_view_is_the_commands_json(self):
        for name in ("kernels", "launches", "steps", "devices", "idle"):
            with self.subTest(name):
                table = warpglass.open(SLOW).view(name)
                expected = printed_json("report", "--view", name, SLOW)
                self.assertEqual(json.dumps(table), json.dumps(expected))
                self.assertEqual(table, expected)
                self.assertEqual(table.columns, list(expected[0]))

    def test_filters_sort_and_limit_are_keywords(self):
        trace = warpglass.open(self.write_kernels("a.json", ["a", "b", "b", "c", "c", "c"]))
        self.assertEqual(calls(trace.view("kernels", kernel=["a", "c"])), {"a": 1, "c": 3})
        self.assertEqual(calls(trace.view("kernels", sort="calls:asc", limit=1)), {"a": 1})
        self.assertEqual(calls(trace.view("kernels", from_="9us", to=29e-6)), {"b": 2})
        self.assertEqual(len(trace.view("kernels", device=0, stream=range(8), rank=None)), 3)
        self.assertEqual(trace.view("kernels", stream=0), [])
        self.assertEqual(trace.view("kernels", limit=0), [])

    @needs_sql
    def test_an_empty_result_keeps_its_columns(self):
        trace = warpglass.open(FAST)
        self.assertEqual(trace.view("kernels", kernel="no").columns, trace.view("kernels").columns)
        self.assertEqual(
            trace.sql("SELECT name, 1 AS b FROM kernels LIMIT 0").columns, ["name", "b"]
        )

    @needs_sql
    def test_sql_values_are_those_of_json(self):
        query = "-- a comment\nSELECT 1 AS a, 2 AS a, 'nan'::DOUBLE AS n, [1, 2] AS l, 2 > 1 AS b"
        rows = warpglass.open(FAST).sql(query)
        self.assertEqual(rows, [{"a": 1, "a_1": 2, "n": None, "l": "[1, 2]", "b": True}])

    @needs_sql
    def test_names_stay_text_when_shown(self):
        table = warpglass.open(FAST).sql(
            "SELECT '<img src=x>' || chr(27) AS \"<b>\" FROM range(30)"
        )
        self.assertEqual(repr(table[:1]), "<b>\n<img src=x>\\x1b\n1 row")
        self.assertEqual(repr(table).splitlines()[21:], ["The first 20 of 30 rows"])
        self.assertIn("&lt;img src=x&gt;\\x1b", table._repr_html_())
        self.assertNotRegex(table._repr_html_(), "<img|<b>")

    def test_mistakes_are_named(self):
        trace = warpglass.open(FAST)
        with self.assertRaisesRegex(warpglass.Error, "^there is no view 'kernel'"):
            trace.view("kernel")
        with self.assertRaisesRegex(warpglass.Error, "summary\\(\\)"):
            trace.view("summary")
        with self.assertRaisesRegex(TypeError, "'output' is not one of"):
            trace.view("kernels", output="file")
        with self.assertRaisesRegex(ValueError, "rank is empty"):
            trace.view("kernels", rank=[])

    @needs_sql
    def test_a_query_that_fails_after_some_rows_gives_none(self):
        query = "SELECT if(range < 500000, range, error('too late')) FROM range(600000)"
        with self.assertRaisesRegex(warpglass.Error, "too late"):
            warpglass.open(FAST).sql(query)


class Reports(InFolder):
    def test_they_equal_the_json_and_print_as_the_text(self):
        trace = warpglass.open(SLOW)
        for report, words in [
            (trace.summary(), ["report", SLOW]),
            (trace.explain(), ["explain", SLOW]),
            (trace.explain({"relax": 2}), ["explain", SLOW, "--what-if", "relax=2x"]),
            (warpglass.open(FAST).diff(trace, limit=1), ["diff", FAST, SLOW, "--limit", "1"]),
        ]:
            with self.subTest(words):
                self.assertEqual(report, printed_json(*words))
                self.assertEqual(f"{report}\n", printed(*words))

    def test_their_tables_are_tables(self):
        report = warpglass.open(SLOW).explain()
        self.assertIn("saving_ns", report["advice"].columns)
        self.assertEqual(report["what_if"], [])
        self.assertNotEqual(report["what_if"].columns, [])

    def test_a_gate_that_fails_is_a_result(self):
        slower = warpglass.open(FAST).diff(after=SLOW, fail_above=5)
        self.assertTrue(slower.failed)
        self.assertEqual(slower["gate"]["message"], "FAILED: slower by more than 5%.")
        self.assertFalse(warpglass.open(SLOW).diff(FAST, fail_above=5).failed)
        self.assertFalse(warpglass.open(FAST).diff(SLOW).failed)
        with self.assertRaisesRegex(warpglass.Error, "not a percentage"):
            warpglass.open(FAST).diff(SLOW, fail_above=-1)


class Opening(InFolder):
    def test_a_bad_file_fails_at_once(self):
        Path("text.wg").write_text("no trace")
        Path("header.wg").write_bytes(FAST.read_bytes()[:8] + bytes(100))
        Path("empty").mkdir()
        for name in ("missing.wg", "text.wg", "header.wg", "empty"):
            with self.subTest(name), self.assertRaisesRegex(warpglass.Error, name):
                warpglass.open(name)
        with self.assertRaisesRegex(warpglass.Error, "path is empty"):
            warpglass.open("")

    def test_odd_paths_and_values_stay_data(self):
        names = ["--help", "-o", "[a,b]", "$(x) 'y'\n", "a=b", "--", "{}", "%%"]
        for file in ("-", "--force", "a b\n$(c)\udcff"):
            trace = warpglass.open(self.write_kernels(file, names))
            self.assertEqual(len(trace.view("kernels")), len(names))
        for name in names:
            self.assertIn(name, calls(trace.view("kernels", kernel=name)))
            self.assertLess(len(trace.view("kernels", kernel=name)), len(names), name)

    def test_a_relative_path_outlasts_the_working_folder(self):
        shutil.copy(FAST, "-a.wg")
        trace = warpglass.open("-a.wg")
        os.chdir("/")
        self.assertEqual(calls(trace.view("kernels")), {"relax": 1000})

    @needs_sql
    def test_the_warnings_of_a_trace_reach_the_user(self):
        Path("cut.wg").write_bytes(FAST.read_bytes()[:-100])
        with self.assertWarnsRegex(warpglass.TraceWarning, "cut short") as caught:
            trace = warpglass.open("cut.wg")
        self.assertEqual(caught.filename, __file__)
        for shown in (trace, trace.view("kernels"), trace.sql("SELECT 1"), trace.explain()):
            self.assertIn("cut short", repr(shown))

    def test_a_trace_may_grow_but_not_be_replaced(self):
        Path("a.wg").write_bytes(FAST.read_bytes()[:-100])
        with self.assertWarns(warpglass.TraceWarning):
            trace = warpglass.open("a.wg")
        shutil.copy(FAST, "a.wg")
        self.assertEqual(trace.view("kernels").notes, [])
        shutil.copy(SLOW, "a.wg")
        with self.assertRaisesRegex(warpglass.Error, "replaced"):
            trace.diff("a.wg")

    def test_other_tools_traces_are_imported_once_and_leave_nothing(self):
        Path("temporary").mkdir()
        shutil.copy(PYTORCH, "a.json")
        with mock.patch("tempfile.tempdir", str(self.folder / "temporary")):
            with self.assertRaises(warpglass.Error):
                warpglass.open("a.json", "missing.json")
            trace = copy.deepcopy(warpglass.open("a.json"))
        os.remove("a.json")
        if (child := os.fork()) == 0:
            del trace
            os._exit(0)
        os.waitpid(child, 0)
        self.assertEqual(trace.view("kernels"), printed_json("report", "--view=kernels", PYTORCH))
        del trace
        self.assertEqual(os.listdir("temporary"), [])

    def test_several_files_are_merged(self):
        with self.assertWarnsRegex(warpglass.TraceWarning, "clock_unknown"):
            trace = warpglass.open(FAST, self.write_kernels("b.json", ["b"]))
        self.assertEqual(calls(trace.view("kernels")), {"relax": 1000, "b": 1})

    def test_an_interrupt_ends_the_child(self):
        os.mkfifo("pipe")
        writers = []

        def interrupt():
            writers.append(os.open("pipe", os.O_WRONLY))  # Returns once the child is reading.
            while sys._current_frames()[main].f_code.co_name != "select":
                os.sched_yield()
            signal.pthread_kill(main, signal.SIGINT)

        main = threading.get_ident()
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            warpglass.open("pipe")
        os.close(writers[0])
        with self.assertRaises(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)

    def test_a_dashboard_too_large_for_a_notebook_is_left_out(self):
        trace = warpglass.open(FAST)
        for limit in ("_MOST_TRACE_MIB", "_MOST_PAGE_MIB"):
            with self.subTest(limit), mock.patch.object(warpglass.dashboard, limit, 0):
                dashboard = trace.dashboard()
                self.assertIsNone(dashboard._repr_html_())
                self.assertIn(f"run: warpglass view {FAST}", repr(dashboard))
                self.assertIn("<iframe", trace.dashboard(any_size=True)._repr_html_())


class Installation(InFolder):
    def test_the_executable_is_looked_for_in_order(self):
        package = self.folder / "prefix/lib/python3/site-packages/warpglass/_executable.py"
        for folder in ("prefix/bin", "other"):
            Path(folder).mkdir(parents=True)
            Path(folder, "warpglass").touch(0o755)
        with (
            mock.patch("warpglass._executable.__file__", str(package)),
            mock.patch.dict(os.environ),
        ):
            os.environ.update(WARPGLASS_EXECUTABLE="", PATH="nowhere")
            with self.assertRaisesRegex(warpglass.Error, "nor on PATH"):
                warpglass.executable()
            os.environ["PATH"] = "other"
            self.assertEqual(warpglass.executable(), self.folder / "other/warpglass")
            Path("prefix/lib/warpglass").mkdir(parents=True)
            self.assertEqual(warpglass.executable(), self.folder / "prefix/bin/warpglass")
            os.environ["WARPGLASS_EXECUTABLE"] = str(WARPGLASS)
            self.assertEqual(warpglass.executable(), WARPGLASS.resolve())
            os.environ["WARPGLASS_EXECUTABLE"] = "prefix"
            with self.assertRaisesRegex(warpglass.Error, "not a program"):
                warpglass.executable()

    def test_the_version_is_the_executables(self):
        self.assertEqual(f"warpglass {warpglass.__version__}\n", printed("--version"))

    @needs_sql
    def test_it_needs_no_other_package(self):
        script = "import sys, warpglass; warpglass.open(sys.argv[1]).sql('SELECT 1').to_pandas()"
        words = [sys.executable, "-S", "-c", script, FAST]  # -S hides all that are installed.
        done = subprocess.run(words, cwd=SOURCE, capture_output=True, text=True, check=False)
        self.assertRegex(done.stderr, "ImportError: this needs pandas.*pip install pandas\n$")


if __name__ == "__main__":
    unittest.main()
