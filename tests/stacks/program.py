"""Usage: program.py LAUNCHER CASE. Tests find a line by the word in its comment."""

import ctypes
import gc
import os
import sys
import tempfile
import threading
import time

gpu = ctypes.CDLL(sys.argv[1])  # It releases the GIL at each call, as PyTorch does.


def steps():
    yield gpu.launch(ord("a"))  # @generator


def größe_测试():
    gpu.launch(ord("b"))  # @named


def places():
    total = sum(
        0 * step  # A statement of several lines.
        for step in steps()  # @consumer
    )
    thread = threading.Thread(target=größe_测试)
    thread.start()
    thread.join()
    # Each piece of code is freed, and the next takes its address.
    for blank_lines in range(0, 3000, 300):
        exec(compile("\n" * blank_lines + "gpu.launch(ord('c'))", "/made/up.py", "exec"))
    return total


def fleeting():
    def launch():
        for _ in range(3000):
            exec(compile("\n" * 900 + "gpu.launch(ord('a'))", "/made/up.py", "exec"))

    # The recorder reads the sampler's records before those of a younger thread.
    time.sleep(0.05)
    thread = threading.Thread(target=launch)
    thread.start()
    thread.join()


def backward():
    engine = "def _engine_run_backward(name):\n    gpu.run_backward(ord(name))"
    scope = {"gpu": gpu}
    exec(compile(engine, "/env/site-packages/torch/autograd/graph.py", "exec"), scope)
    gpu.launch(ord("a"))
    for _ in range(3):
        gpu.push(b"first")
        scope["_engine_run_backward"]("b")  # @first_backward
        gpu.pop()
        scope["_engine_run_backward"]("c")  # @second_backward
        gpu.run_backward(ord("d"))  # @direct_backward


def compiled():
    wrapper, *lines = sys.argv[3:]
    code = [""] * max(map(int, lines))
    for name, line in zip("ab", lines, strict=True):
        code[int(line) - 1] = f"gpu.launch(ord('{name}'))"
    exec(compile("\n".join(code), wrapper, "exec"))  # @compiled


def cpu():
    start = time.thread_time()
    while time.thread_time() < start + 0.3:
        sum(range(100_000))  # @spin
    time.sleep(0.5)  # @sleep
    gpu.launch(ord("a"))


class Module:
    """Keeps its parts and is called as PyTorch's is."""

    def __init__(self, **parts):
        self.__dict__.update(_parameters={}, _modules=parts)

    def _wrapped_call_impl(self):
        self.forward()

    def forward(self):
        gpu.launch(ord("a"))


class Net(Module):
    def forward(self):
        gpu.launch(ord("b"))
        for layer in self._modules["layers"]._modules.values():
            layer._wrapped_call_impl()


def modules():
    nets = [Net(layers=Module(**{str(i): Module() for i in range(n)})) for n in (300, 1)]
    for _ in range(20):
        for net in nets:
            net._wrapped_call_impl()


def pauses():
    heap = [[i] for i in range(200_000)]
    reader, writer = os.pipe()
    threading.Timer(0.3, os.write, (writer, b"x")).start()
    os.read(reader, 1)
    gpu.launch(ord("a"))
    gc.collect()
    return heap


def writes():
    gpu.launch(ord("a"))
    data = bytes(32 << 20)
    with tempfile.TemporaryFile(buffering=0) as file:
        for _ in range(20):
            os.pwrite(file.fileno(), data, 0)  # @write
    time.sleep(0.1)
    end = time.monotonic() + 0.2
    while time.monotonic() < end:  # @compute
        pass


def with_pyopencl():
    import pyopencl as cl

    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    kernel = cl.Program(queue.context, "kernel void d() {}").build().d
    kernel(queue, (1,), None)  # @pyopencl
    queue.finish()


def with_torch():
    import torch

    # Operators are seen from the moment that the probe has found PyTorch.
    gpu.set_up()
    left = torch.ones(3, 4, requires_grad=True)
    with torch.profiler.record_function("my step"):
        torch.mm(left, torch.ones(4, 5)).sum().backward()
        gpu.launch(ord("a"))
    torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]).relu()
    with torch.profiler.profile() as profile:
        left.sin()
    print(any(event.name == "aten::sin" for event in profile.events()))


if sys.argv[2] != "with_torch":
    gpu.set_up()
globals()[sys.argv[2]]()  # @module
