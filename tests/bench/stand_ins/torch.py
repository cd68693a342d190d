"""Enough of PyTorch for decode.py. A step is a wait, whose length says which tool it is under."""

import atexit
import contextlib
import os
import sys
import time
from pathlib import Path
from unittest.mock import MagicMock

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "bench"))
from measure.duty_schedule import DutySchedule  # noqa: E402

STEP_S, WINDOW_FACTOR, OPENING_S = 0.004, 1.5, 0.2
SCHEDULE = "RANK" in os.environ and DutySchedule(float(os.environ.get("PERCENT", "10")))
FACTOR = 1.25 if "FLOOR" in os.environ else 2 if sys.argv[1] == "kineto" else 1


class Model:
    def __init__(self, *layers):
        self.steps, self.window_ns, self.was_inside = 0, 0, False

    def cuda(self):
        return self

    bfloat16 = sum = item = cuda

    def __call__(self, token):
        self.steps += 1
        step_s = STEP_S * FACTOR
        if SCHEDULE:
            now_ns = time.time_ns()
            if now_ns >= self.window_ns + SCHEDULE.window_ns:
                self.window_ns = next(SCHEDULE.starts_ns(now_ns - SCHEDULE.window_ns))
            is_inside = now_ns >= self.window_ns
            step_s *= WINDOW_FACTOR if is_inside else 1
            step_s += OPENING_S if is_inside and not self.was_inside else 0
            self.was_inside = is_inside
        time.sleep(1000 if self.steps == 80 and "HANGS" in os.environ else step_s)
        return self


if "FLOOR" in os.environ:
    atexit.register(print, "floor: kernels=1000000", file=sys.stderr)

torch = MagicMock(inference_mode=contextlib.nullcontext)
torch.nn.Module = type("Module", (), {"register_buffer": lambda *_: None})
torch.nn.Sequential = Model
for name in ("torch", "torch.nn", "torch.nn.functional", "torch._inductor.config"):
    sys.modules[name] = torch
