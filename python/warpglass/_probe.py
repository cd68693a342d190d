"""The probe's table of functions, as include/warpglass/detail/probe_table.h declares it."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, PYFUNCTYPE, c_char_p

from warpglass._executable import executable
from warpglass.errors import Error

OK, ALREADY_RECORDED, TOO_LATE, FAILED = range(4)


class Result(ctypes.Structure):
    _fields_ = [("status", ctypes.c_int), ("message", ctypes.c_char * 1020)]

    def __str__(self) -> str:
        return bytes(self.message).decode(errors="backslashreplace")


class Table(ctypes.Structure):
    # PYFUNCTYPE keeps the GIL. Winning it back from a busy thread can take 5 ms, which would be
    # added to every range. Starting and stopping take long, so they do let go of it.
    _fields_ = [
        ("size", ctypes.c_size_t),
        ("push", PYFUNCTYPE(None, c_char_p)),
        ("pop", PYFUNCTYPE(None)),
        ("mark", PYFUNCTYPE(None, c_char_p)),
        ("counter", PYFUNCTYPE(None, c_char_p, ctypes.c_double)),
        ("name_thread", PYFUNCTYPE(None, c_char_p)),
        ("start_capture", CFUNCTYPE(None)),
        ("stop_capture", CFUNCTYPE(None)),
        (
            "start",
            CFUNCTYPE(None, c_char_p, c_char_p, POINTER(c_char_p), ctypes.c_int, POINTER(Result)),
        ),
        ("stop", CFUNCTYPE(None, POINTER(Result))),
    ]


def _load(path: str) -> Table:
    return Table.in_dll(ctypes.CDLL(path), "warpglass_probe_table_v1")


def launchers_table() -> Table | None:
    """The table of the recording that this process was started under, if there is one."""
    if path := os.environ.get("WARPGLASS_PROBE"):
        with contextlib.suppress(OSError, ValueError):  # The program then runs unrecorded.
            return _load(path)
    return None


def _own_probe() -> str:
    return str(executable().parent.parent / "lib/warpglass/libwarpglass_probe.so")


def stand_by() -> None:
    """Has NVTX and OpenCL load the probe when they start, as they look for a profiler only once.

    It records nothing until a block begins. Other processes that inherit the variables ignore them.
    """
    if "WARPGLASS_PROBE" in os.environ:
        return
    try:
        probe = _own_probe()
    except Error:
        return  # Whatever needs the executable will say so.
    os.environ.setdefault("NVTX_INJECTION64_PATH", probe)
    layers = [layer for layer in os.environ.get("OPENCL_LAYERS", "").split(":") if layer]
    if probe not in layers and ":" not in probe:
        os.environ["OPENCL_LAYERS"] = ":".join([*layers, probe])

    def name_this_process() -> None:
        os.environ["WARPGLASS_STANDBY"] = str(os.getpid())

    name_this_process()
    os.register_at_fork(after_in_child=name_this_process)


@functools.cache  # A process must not hold two probes.
def table() -> Table:
    try:
        return launchers_table() or _load(_own_probe())
    except (OSError, ValueError) as error:
        raise Error(f"Warpglass is not fully installed: {error}") from None


def _c_environment() -> dict[bytes, bytes]:
    entries = POINTER(c_char_p).in_dll(ctypes.CDLL(None), "environ")
    found: list[bytes] = []
    while entries and (entry := entries[len(found)]) is not None:
        found.append(entry)
    return dict(entry.partition(b"=")[::2] for entry in found)


@contextlib.contextmanager
def mirroring_environment() -> Iterator[None]:
    """Repeats in `os.environ` what the probe changes in the C library's environment.

    Otherwise a child started with `env={**os.environ, ...}` would not find the recorder.
    """
    before = _c_environment()
    try:
        yield
    finally:
        after = _c_environment()
        for name in before.keys() - after.keys():
            os.environb.pop(name, None)
        os.environb.update(after.items() - before.items())
