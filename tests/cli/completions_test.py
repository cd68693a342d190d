"""Types into each real shell, presses Tab, and looks at the command that it then runs."""

import os
import pty
import select
import shutil
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["WARPGLASS_BUILD_DIR"])

# Each shell's options, and its line from the docs.
SHELLS = {
    "bash": (["--norc"], "source <(warpglass completions bash)"),
    "zsh": (["-f"], "autoload compinit; compinit -uD; source <(warpglass completions zsh)"),
    "fish": (["--private"], "warpglass completions fish | source"),
}
CASES = {
    "warpglass expl\t": "warpglass explain",
    "warpglass trace --stac\t": "warpglass trace --stacks",
    "warpglass report --view diagn\t": "warpglass report --view diagnostics",
    "warpglass report --format=fol\t": "warpglass report --format=folded",
    "warpglass report nigh\t": "warpglass report nightly.wg",
    "warpglass serve user ad\t": "warpglass serve user add",
    "warpglass trace -- my_prog\t": "warpglass trace -- my_program",
}
# Ctrl-A goes to the start of the line, and Ctrl-E to its end.
PRINT_LINE = "\x01echo \x05 >> typed\n"


class Completions(unittest.TestCase):
    def check(self, shell):
        if not shutil.which(shell):
            self.skipTest(f"{shell} is not installed")
        options, set_up = SHELLS[shell]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "nightly.wg").touch()
            Path(folder, "my_program").touch(0o755)
            path = f"{BUILD / 'bin'}:{folder}:{os.environ['PATH']}"
            child, terminal = pty.fork()
            if child == 0:
                os.chdir(folder)
                os.execvpe(shell, [shell, *options], {"PATH": path, "HOME": folder, "TERM": "dumb"})
            lines = "".join(typed + PRINT_LINE for typed in CASES)
            os.write(terminal, f"{set_up}\n{lines}exit\n".encode())
            shown = b""
            try:
                while select.select([terminal], [], [], 60)[0]:
                    shown += os.read(terminal, 4096)
            except OSError:
                pass  # The shell has ended.
            os.close(terminal)
            os.waitpid(child, 0)
            typed = Path(folder, "typed").read_text().splitlines()
            self.assertEqual(typed, list(CASES.values()), shown.decode())

    def test_bash(self):
        self.check("bash")

    def test_zsh(self):
        self.check("zsh")

    def test_fish(self):
        self.check("fish")


if __name__ == "__main__":
    unittest.main()
