"""What pip calls to install from a checkout or a git URL. scripts/package does the work."""

import os
import shutil
import subprocess
from pathlib import Path


class UnsupportedOperation(Exception):
    """The name that PEP 517 gives to a refusal to make a source distribution."""


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # pip's isolation is meant for this interpreter, and would confuse those of the build.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    built = subprocess.run(
        ["scripts/package", "wheel"], env=environment, stdout=subprocess.PIPE, check=False
    )
    if built.returncode != 0:
        raise SystemExit(built.returncode)  # It has said why.
    wheel = Path(os.fsdecode(built.stdout.splitlines()[-1]))
    shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("The git repository is Warpglass's source distribution.")
