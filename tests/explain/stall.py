"""A loop that leaves the device idle while the host sleeps."""

import time

import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
tick = cl.Program(context, "kernel void tick() {}").build().tick
for _ in range(12):
    time.sleep(0.05)  # @stall
    tick(queue, (1,), (1,))  # @next
    queue.finish()
