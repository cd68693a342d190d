"""Launches empty kernels through the OpenCL loader, so that tests need no Python package for it."""

import functools
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path

# The system may have no loader, if the tests were set up without root.
FETCHED = Path(__file__).parents[2] / "build/deps/test/lib/libOpenCL.so.1"
cl = CDLL(str(FETCHED) if FETCHED.exists() else "libOpenCL.so.1")
SOURCE = b"kernel void first() {} kernel void second() {}"


def create(what, *arguments):
    function = getattr(cl, "clCreate" + what)
    function.restype = c_void_p
    handle = function(*arguments, None)
    assert handle, what
    return c_void_p(handle)


@functools.cache
def set_up():
    platform, device, any_type = c_void_p(), c_void_p(), c_uint64(0xFFFFFFFF)
    assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
    assert cl.clGetDeviceIDs(platform, any_type, 1, byref(device), None) == 0
    context = create("Context", None, 1, byref(device), None, None)
    program = create("ProgramWithSource", context, 1, byref(c_char_p(SOURCE)), None)
    assert cl.clBuildProgram(program, 1, byref(device), None, None, None) == 0
    kernels = {name: create("Kernel", program, name.encode()) for name in ("first", "second")}
    return create("CommandQueue", context, device, c_uint64(0)), kernels


def launch(name="first", times=1):
    queue, kernels = set_up()
    for _ in range(times):
        size = byref(c_size_t(1))
        status = cl.clEnqueueNDRangeKernel(queue, kernels[name], 1, None, size, None, 0, None, None)
        assert status == 0
    assert cl.clFinish(queue) == 0
