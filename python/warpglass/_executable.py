"""Finds the warpglass executable, which does all the work."""

import os
import shutil
from pathlib import Path

from warpglass.errors import Error


def executable() -> Path:
    """The executable: $WARPGLASS_EXECUTABLE, else the one installed with this package, else PATH's.

    Links are resolved, so the probe is in `lib/warpglass` beside its folder.
    """
    if named := os.environ.get("WARPGLASS_EXECUTABLE"):
        if not _is_program(Path(named)):
            raise Error(
                f"WARPGLASS_EXECUTABLE is {named!r}, which is not a program.\n"
                "  Set it to the path of bin/warpglass, or unset it."
            )
        return Path(named).resolve()
    for prefix in Path(__file__).absolute().parents:
        if _is_program(prefix / "bin/warpglass") and os.path.isdir(prefix / "lib/warpglass"):
            return (prefix / "bin/warpglass").resolve()
    if found := shutil.which("warpglass"):
        return Path(found).resolve()
    raise Error(
        "the warpglass executable is neither installed with this package nor on PATH.\n"
        "  Install the wheel or the conda package, or set WARPGLASS_EXECUTABLE to its path."
    )


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
