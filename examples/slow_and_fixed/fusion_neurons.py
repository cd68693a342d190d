"""Simulates networks of Morris-Lecar neurons in JAX, one array operation at a time.

The fixed form wraps the update in `jax.jit`, which fuses its elementwise operations.
"""

import os

import example
import jax
import jax.numpy as jnp
import numpy as np

TRIALS, NEURONS, TICKS, STEPS = 8192, 4096, 2, 60
TICK_MS = 0.05


def update(v: jax.Array, w: jax.Array, synapses: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Advances the membrane voltages `v` and the open shares `w` of the potassium channels."""
    calcium = 0.5 * (1 + jnp.tanh((v + 1.2) / 18))  # The fault.
    drive = calcium @ synapses
    ionic = 4.4 * calcium * (v - 120) + 8 * w * (v + 84) + 2 * (v + 60)  # The fault.
    scaled = (v - 2) / 30  # The fault.
    opening = (0.5 * (1 + jnp.tanh(scaled)) - w) * jnp.cosh(scaled / 2)  # The fault.
    return v + TICK_MS / 20 * (90 + drive - ionic), w + TICK_MS * 0.04 * opening  # The fault.


def simulate(fixed: bool) -> example.Loop:
    advance = jax.jit(update) if fixed else update  # The fault.
    generator = np.random.default_rng(0)
    synapses = jnp.asarray(generator.random((NEURONS, NEURONS), np.float32) - 0.5)
    v = jnp.asarray(generator.random((TRIALS, NEURONS), np.float32) * 40 - 60)
    w = jnp.zeros_like(v)
    while True:
        for _ in range(TICKS):
            v, w = advance(v, w, synapses)  # The fault.
        yield


if __name__ == "__main__":
    # Matrix products go to cuBLAS, which spares the start-up seconds of autotuning.
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_enable_triton_gemm=false")
    example.run(simulate, STEPS, lambda: jax.block_until_ready(jax.live_arrays()))
