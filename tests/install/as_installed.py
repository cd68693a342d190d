"""Run by scripts/test-install in a new environment, on a trace of the OpenCL example."""

import os
import subprocess
import sys
from pathlib import Path

import warpglass

assert os.geteuid() != 0
assert Path(warpglass.__file__).is_relative_to(sys.prefix), warpglass.__file__

trace = warpglass.open(sys.argv[1])
assert [(row["name"], row["calls"]) for row in trace.view("kernels")] == [("vector_add", 50)]
assert trace.sql("SELECT count(end_ns) AS timed FROM kernels") == [{"timed": 50}]

with warpglass.profile(quiet=True) as recording, warpglass.scope("example"):
    subprocess.run(["./vector_add_opencl"], check=True)
assert [row["calls"] for row in recording.trace.view("kernels")] == [50]
assert [row["name"] for row in recording.trace.view("ranges")] == ["example"]

assert len(trace.dashboard()._repr_html_()) > 100_000, "the dashboard's page is missing"

core = Path(sys.prefix, "lib/warpglass/libwarpglass_core.so")
assert b"InitializeInjection\0" in core.read_bytes(), "the probe was built without CUDA"
print(f"{warpglass.__file__} opened 50 kernels, as user {os.geteuid()}.")
