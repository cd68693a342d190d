"""Runs the `console` blocks of docs/tutorial.md in one shell, as a reader would type them."""

import itertools
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", SOURCE / "build"))
SEPARATOR = "=== next command ==="
LIST_STEPS = "warpglass report before.wg --view steps --format json"

# The page shows these, and they hold however busy the machine is. Times and verdicts may not.
STEADY = {
    "./heat": ["After 500 steps the first cell is at 100.96 degrees."],
    "-o before.wg": ["Recorded 500 kernels, 1 copy, 1,008 API calls, 1 range", "diffuse 500"],
    "--view api": ["opencl clFinish 500"],
    "--what-if": ["If diffuse ran 2 times as fast", "Its 500 launches took"],
    "diff before.wg": ["A steady step"],
    "--whole-run": ["vanished 500 → 0", "simulate"],
}


def steps() -> list[tuple[str, str]]:
    """Each command, with the output that the page shows for it."""
    page = (SOURCE / "docs/tutorial.md").read_text()
    session = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def run_in_new_tree(commands: list[str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "build").mkdir()
        (root / "build/bin").symlink_to(BUILD / "bin")
        for name in ("examples", "include"):
            (root / name).symlink_to(SOURCE / name)
        return subprocess.run(
            ["bash", "-e", "-c", f"\necho '{SEPARATOR}'\n".join(commands)],
            cwd=root,
            env={**os.environ, "COLUMNS": "1000"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )


class Tutorial(unittest.TestCase):
    def test_commands_print_what_the_page_shows(self) -> None:
        commands, shown_outputs = zip(*steps(), strict=True)
        run = run_in_new_tree([*commands, LIST_STEPS])
        self.assertEqual(run.returncode, 0, run.stdout)
        *outputs, listed = [squeezed(output) for output in run.stdout.split(SEPARATOR)]

        for command, shown, output in zip(commands, shown_outputs, outputs, strict=True):
            with self.subTest(command=command):
                expected = re.findall(r"Remove the sync from the loop \S+", shown)
                expected += [line for line in shown.splitlines() if not re.search(r"\d|\[\.", line)]
                for text in expected:
                    self.assertIn(squeezed(text), output)
        for part, texts in STEADY.items():
            at = next(at for at, command in enumerate(commands) if part in command)
            for text in texts:
                self.assertIn(text, squeezed(shown_outputs[at]))
                self.assertIn(text, outputs[at])
        # On a busy machine the verdict leaves out slow first steps, and those that the recording
        # of details slowed. It must count all others.
        found = json.loads(listed)
        self.assertEqual(len(found), 500)
        later = itertools.dropwhile(lambda step: step["slow"] or step["detailed"], found)
        plain = sum(not step["detailed"] for step in later)
        verdict = outputs[commands.index("warpglass explain before.wg")]
        [counted] = re.findall(r"across (\d+) steps", verdict)
        self.assertIn(int(counted), range(plain, 501))
        # The fix leaves the result as it was.
        self.assertEqual(run.stdout.count(STEADY["./heat"][0]), 3)


if __name__ == "__main__":
    unittest.main()
