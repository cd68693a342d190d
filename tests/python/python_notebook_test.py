"""Notebooks, executed by a real kernel. web/tests/browser/notebook.test.ts clicks through one."""

import base64
import gzip
import html
import os
import re
import sys
import unittest
from unittest import mock

from support import FAST, InFolder, calls, run_with_clients

import warpglass


def shown(cell, kind="text/plain"):
    return [output["data"][kind] for output in cell.outputs if kind in output.get("data", {})]


def errors(cell):
    return [output["ename"] for output in cell.outputs if output.output_type == "error"]


class Notebook(InFolder):
    def execute(self, *sources):
        import nbclient
        import nbformat

        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        client = nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), allow_errors=True)
        # A free port may be taken by another test before the kernel binds it.
        client.config.KernelManager.transport = "ipc"
        private = {
            name: str(self.folder / ".jupyter") for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR")
        }
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        with mock.patch.dict(os.environ, private, PATH=path):
            return client.execute().cells

    def test_a_cell_is_recorded_and_shown(self):
        _, syntax, usage, option, recorded, after, table, opened = self.execute(
            "import opencl, warpglass\ntimes = 4",
            "%%warpglass\nnot Python!",
            "%%warpglass --as 1\npass",
            "%%warpglass --stack\nprint('ran')",
            "%%warpglass --name 'my run'\nopencl.launch('first', times)\nanswer = 6\nanswer * 7",
            "answer, _trace.sql('SELECT name FROM runs')[0]['name']",
            "_trace.view('kernels')",
            f"warpglass.open({str(FAST)!r}).show(height=500)\n1",
        )
        self.assertEqual(errors(syntax), ["SyntaxError"])
        self.assertIn("--as takes the name of a variable", str(usage.outputs))
        self.assertIn("--stack", option.outputs[0]["evalue"])

        self.assertEqual(errors(recorded), [], recorded.outputs)
        [file] = self.folder.glob("*.wg")
        self.assertEqual(calls(warpglass.open(file).view("kernels")), {"first": 4})
        summary, _, value = shown(recorded)
        self.assertRegex(summary, r"first +4 ")
        self.assertEqual(value, "42")
        [frame] = shown(recorded, "text/html")
        self.assertIn('sandbox="allow-scripts allow-downloads"', frame)
        packed = re.search(r"atob\('(.*?)'\)", html.unescape(frame))[1]
        self.assertIn(b'"my run"', gzip.decompress(base64.b64decode(packed)))

        self.assertEqual(shown(after), ["(6, 'my run')"])
        self.assertIn(">first</td>", shown(table, "text/html")[0])
        self.assertIn("height:500px", shown(opened, "text/html")[0])

    def test_an_exception_ends_the_recording_and_propagates(self):
        _, failed, after = self.execute(
            "%load_ext warpglass",
            "%%warpglass --as run\nimport opencl\nopencl.launch()\n{}['key']",
            "run.view('kernels')[0]['calls'], run.warnings",
        )
        self.assertEqual(errors(failed), ["KeyError"])
        self.assertRegex(
            re.sub(r"\x1b\[[\d;]*m", "", "".join(failed.outputs[-1].traceback)), r"> 4 \{\}"
        )
        self.assertEqual(shown(after), ["(1, [])"])

    def test_a_cell_can_be_run_again(self):
        cell = "%%warpglass -o run.wg --no-dashboard\ntimes += 1\nopencl.launch('first', times)"
        cells = self.execute(
            "import opencl, warpglass\ntimes = 0", cell, cell, "_trace.view('kernels')[0]['calls']"
        )
        self.assertEqual([errors(each) for each in cells], [[]] * 4, cells[2].outputs)
        self.assertEqual(shown(cells[2], "text/html"), [])
        self.assertEqual(shown(cells[3]), ["2"])


if __name__ == "__main__":
    run_with_clients()
    unittest.main()
