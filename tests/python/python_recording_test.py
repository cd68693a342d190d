"""`profile` and the annotations, on OpenCL. Each script is a process of its own."""

import os
import unittest
from pathlib import Path

from support import BUILD, WARPGLASS, InFolder, calls, needs_sql, nested_ranges

import warpglass

TRACE = [WARPGLASS, "trace", "--quiet", "-o", "outer.wg", "--"]


def warning_codes(trace):
    return [warning.partition(":")[0] for warning in trace.warnings]


class Profile(InFolder):
    @needs_sql
    def test_a_block_holds_its_kernels_and_annotations(self):
        done = self.run_python("""
            import os, opencl, warpglass

            @warpglass.scope("forward")
            def forward():
                opencl.launch("first", 2)

            with warpglass.profile("-100%p.wg", name="--x", arguments=["--quiet"]) as run:
                os.chdir("/")
                for i in range(5):
                    warpglass.step()
                    forward()
                    opencl.launch("second")
                    warpglass.counter("loss", 1 / (i + 1))
                warpglass.mark("done\\0\\udcff")
            print(run.path, run.trace.sql("SELECT name FROM runs")[0]["name"])
        """)
        self.assertEqual((done.stdout, done.stderr), (f"{self.folder}/-100%p.wg --x\n", ""))
        trace = warpglass.open("-100%p.wg")
        self.assertEqual(calls(trace.view("kernels")), {"first": 10, "second": 5})
        self.assertEqual(calls(trace.view("kernels", range="forward")), {"first": 10})
        self.assertEqual([row["launches"] for row in trace.view("steps")], [3] * 5)
        self.assertEqual(nested_ranges(trace), ["step", " forward"] * 5)
        self.assertEqual(trace.view("marks")[0]["name"], r"done\x00\udcff")
        losses = trace.sql("SELECT value FROM samples WHERE name = 'loss' ORDER BY time_ns")
        self.assertEqual([row["value"] for row in losses], [1, 1 / 2, 1 / 3, 1 / 4, 1 / 5])

    def test_an_exception_ends_it_and_children_are_recorded(self):
        done = self.run_python(f"""
            import os, subprocess, sys, warpglass
            before = dict(os.environ)
            try:
                with warpglass.profile() as run, warpglass.scope("failing"):
                    subprocess.run(["{BUILD}/examples/vector_add_opencl"], env={{**os.environ}})
                    if os.fork() == 0:
                        sys.exit()  # It leaves the block, and must not end the recording.
                    os.wait()
                    warpglass.mark("after the fork")
                    raise KeyError
            except KeyError:
                assert dict(os.environ) == before
                print(run.path)
        """)
        [path] = self.folder.glob("*.wg")
        self.assertEqual(done.stdout.splitlines()[-1], str(path))
        self.assertIn("vector_add", done.stderr)  # The summary.
        trace = warpglass.open(path)
        self.assertEqual(trace.warnings, [])
        self.assertEqual(calls(trace.view("kernels")), {"vector_add": 50})
        self.assertEqual(len(trace.view("marks")), 1)

    def test_a_refusal_is_an_error_and_loses_nothing(self):
        Path("kept.wg").write_text("kept")
        done = self.run_python("""
            import warpglass
            for run in [warpglass.profile("kept.wg"), warpglass.profile("new.wg", stack=True)]:
                try:
                    with run:
                        print("the block ran")
                except warpglass.Error as error:
                    print(str(error).splitlines()[0])
            print(open("kept.wg").read())
            with warpglass.profile("kept.wg", force=True, quiet=True) as run:
                try:
                    run.trace
                except warpglass.Error as error:
                    print(error)
        """)
        self.assertRegex(done.stdout, "^.*kept.wg.* exists.*\n.*--stack\nkept\n.*has not ended.\n$")
        self.assertEqual(sorted(os.listdir()), ["kept.wg", "script.py"])
        self.assertEqual(warning_codes(warpglass.open("kept.wg")), ["no_gpu_work"])

    @needs_sql
    def test_under_the_launcher_a_block_goes_to_that_recording(self):
        script = """
            import warpglass
            with warpglass.profile("inner.wg") as run, warpglass.scope("inside"):
                pass
            assert not run.finished
            warpglass.step()
        """
        self.assertIn("inner.wg is not written", self.run_python(script, under=TRACE).stderr)
        self.assertFalse(Path("inner.wg").exists())
        self.assertEqual(nested_ranges(warpglass.open("outer.wg")), ["inside", "step"])


class Annotations(InFolder):
    @needs_sql
    def test_steps_and_scopes_nest_however_they_end(self):
        self.run_python("""
            import asyncio, warpglass
            from warpglass import scope, step

            @scope("awaited")
            async def awaited():
                await asyncio.sleep(0)
                with scope("late"):
                    return 7

            before, a, b = scope("before"), scope("a"), scope("b")
            before.__enter__()
            with warpglass.profile("run.wg", quiet=True):
                with scope("epoch"):
                    before.__exit__()
                    step()
                    step()
                with step(), a, a:
                    pass
                a.__enter__(), b.__enter__(), a.__exit__(), b.__exit__()
                assert asyncio.run(awaited()) == 7
        """)
        trace = warpglass.open("run.wg")
        self.assertEqual(
            nested_ranges(trace),
            ["epoch", " step", " step", "step", " a", "  a", "a", " b", "b", "awaited", " late"],
        )
        self.assertEqual(warning_codes(trace), ["no_gpu_work"])

    @needs_sql
    def test_threads_share_a_scope(self):
        script = """
            import threading, warpglass
            shared, together = warpglass.scope("shared"), threading.Barrier(4)

            def work():
                for _ in range(25):
                    with shared:
                        together.wait()

            for _ in range(4):
                threading.Thread(target=work).start()
        """
        self.run_python(script, under=TRACE)
        trace = warpglass.open("outer.wg")
        self.assertEqual(nested_ranges(trace), ["shared"] * 100)
        self.assertEqual(len(trace.sql("SELECT DISTINCT thread FROM ranges")), 4)

    def test_unrecorded_they_load_and_evaluate_nothing(self):
        with warpglass.step(), warpglass.scope("a"):
            warpglass.mark("b")
            warpglass.counter("c", object())
        self.assertNotIn("libwarpglass", Path("/proc/self/maps").read_text())

    def test_a_decorator_that_would_measure_nothing_is_refused(self):
        with self.assertRaisesRegex(TypeError, "needs a name"):
            warpglass.scope(print)
        with self.assertRaisesRegex(TypeError, "generator"):
            warpglass.scope("a")(lambda: (yield))


if __name__ == "__main__":
    unittest.main()
