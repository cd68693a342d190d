#!/usr/bin/env python3
"""Checks the layout of the given source tree: what each folder includes, and its size."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PLATFORM = {"base", "os"}
READERS = PLATFORM | {"store", "collectives", "import", "model", "analysis", "sql", "export"}
MAY_INCLUDE: dict[str, set[str]] = {
    "base": set(),
    "allocator": {"base"},
    "os": {"base"},
    "wire": PLATFORM,
    "nvidia": PLATFORM,
    # Of symbols, it links only the cubin reader.
    "probe": PLATFORM | {"wire", "nvidia", "symbols"},
    "store": PLATFORM,
    "symbols": PLATFORM,
    "collectives": PLATFORM | {"store"},
    "record": PLATFORM | {"wire", "nvidia", "store", "collectives", "symbols"},
    "sqlite": PLATFORM | {"store"},
    "import": PLATFORM | {"store", "collectives", "symbols", "sqlite", "nvidia"},
    "model": PLATFORM | {"store", "collectives"},
    "analysis": PLATFORM | {"store", "collectives", "model"},
    "sql": PLATFORM | {"store"},
    "export": PLATFORM | {"store", "model", "analysis", "sql"},
    "session": READERS,
    "net": PLATFORM,
    "api": READERS | {"session", "net"},
    "mcp": READERS | {"session", "api"},
    "launch": PLATFORM | {"record", "net", "api"},
    "team": READERS | {"session", "net", "api", "sqlite"},
}
MAY_INCLUDE["cli"] = set(MAY_INCLUDE) - {"probe"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^/">]+)/')

# System calls are made in these folders alone, so that a port has few places to change.
MAY_CALL_SYSTEM = {"os", "probe"}
SYSTEM_HEADER = re.compile(
    r"\s*#\s*include\s*<((?:sys|linux|asm|arpa|net|netinet)/.*|(?:dirent|dlfcn|fcntl|glob|grp"
    r"|ifaddrs|link|netdb|poll|pthread|pwd|sched|signal|spawn|syslog|termios|ucontext|unistd)\.h)>"
)

# What depends on the processor is in this folder alone. Assembly that is empty, or begins with a
# directive as that which embeds a file does, holds no instruction.
PROCESSOR_FOLDER = "os/cpu"
FOR_ONE_PROCESSOR = re.compile(
    r"\b__(?:x86_64|amd64|i386|aarch64|arm|ARM_|SSE|AVX|builtin_ia32|builtin_aarch64)\w*"
    r"|<(?:\w*intrin|arm_\w+|cpuid)\.h>|os/cpu/(?:x86_64|aarch64)\.h"
    r'|\b(?:asm|__asm|__asm__)\b[\w\s]*\((?!"[".])'
)

MOST_FILES = 35


def violations(root: Path) -> Iterator[str]:
    for folder in sorted(path for path in root.iterdir() if path.is_dir()):
        if folder.name not in MAY_INCLUDE:
            yield f"{folder}: add this folder to MAY_INCLUDE in {__file__}"
            continue
        forbidden = {*MAY_INCLUDE, ".."} - MAY_INCLUDE[folder.name] - {folder.name}
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            may_name_processor = path.parent == root / PROCESSOR_FOLDER
            for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
                if (match := INCLUDE.match(line)) and match[1] in forbidden:
                    yield f"{path}:{number}: {folder.name} may not include from {match[1]}"
                if (match := SYSTEM_HEADER.match(line)) and folder.name not in MAY_CALL_SYSTEM:
                    yield f"{path}:{number}: move what needs <{match[1]}> into os"
                if (match := FOR_ONE_PROCESSOR.search(line)) and not may_name_processor:
                    yield f"{path}:{number}: move what needs `{match[0]}` into {PROCESSOR_FOLDER}"
    for folder in sorted(path for path in root.rglob("*") if path.is_dir()):
        if (count := sum(path.is_file() for path in folder.iterdir())) > MOST_FILES:
            yield f"{folder}: {count} files; split it so that none has over {MOST_FILES}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or 0)
