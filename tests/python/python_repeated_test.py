"""One process is recorded again and again."""

import unittest

from support import InFolder, calls, needs_sql, nested_ranges

import warpglass


class Repeated(InFolder):
    def test_each_block_holds_exactly_its_own_work(self):
        self.run_python("""
            import opencl, warpglass
            for i in range(1, 4):
                with warpglass.profile(f"{i}.wg", quiet=True), warpglass.scope(f"block {i}"):
                    warpglass.step()
                    opencl.launch("first", i)
                with warpglass.scope("between"):
                    opencl.launch("second")
        """)
        for i in range(1, 4):
            trace = warpglass.open(f"{i}.wg")
            self.assertEqual(calls(trace.view("kernels")), {"first": i})
            self.assertEqual(calls(trace.view("ranges")), {f"block {i}": 1, "step": 1})
            self.assertEqual(trace.warnings, [])

    @needs_sql
    def test_a_scope_of_one_block_ends_nothing_in_the_next(self):
        self.run_python("""
            import warpglass
            across = warpglass.scope("across")
            with warpglass.profile("1.wg", quiet=True):
                across.__enter__()
            with warpglass.profile("2.wg", quiet=True), warpglass.scope("outer"):
                across.__exit__()
                with warpglass.scope("inner"):
                    pass
        """)
        self.assertEqual(nested_ranges(warpglass.open("2.wg")), ["outer", " inner"])


if __name__ == "__main__":
    unittest.main()
