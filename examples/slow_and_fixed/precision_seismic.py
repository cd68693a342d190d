"""Propagates seismic waves in JAX with 64-bit mode on, so every field is in double precision.

The fixed form leaves 64-bit mode off, as single precision is usual for this simulation.
"""

import functools

import example
import jax
import jax.numpy as jnp

SHOTS, SIDE, TICKS, STEPS = 16, 2048, 8, 80

Fields = tuple[jax.Array, jax.Array]


def laplacian(field: jax.Array) -> jax.Array:
    padded = jnp.pad(field, ((0, 0), (1, 1), (1, 1)))  # The fault.
    vertical = padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1]  # The fault.
    return vertical + padded[:, 1:-1, :-2] + padded[:, 1:-1, 2:] - 4 * field  # The fault.


@functools.partial(jax.jit, donate_argnums=0)
def advance(fields: Fields, courant_squared: jax.Array) -> Fields:
    def two_ticks(_: jax.Array, state: Fields) -> Fields:
        # Each field overwrites itself, so the loop needs no copy to swap them.
        even, odd = state
        even = 2 * odd - even + courant_squared * laplacian(odd)  # The fault.
        odd = 2 * even - odd + courant_squared * laplacian(even)  # The fault.
        return even, odd

    even, odd = jax.lax.fori_loop(0, TICKS // 2, two_ticks, fields)  # The fault.
    return even, odd


@jax.jit
def initial_state() -> tuple[Fields, jax.Array]:
    position = jnp.linspace(0, 1, SIDE)  # The fault.
    sources = jnp.linspace(0.1, 0.9, SHOTS)[:, None, None]
    pulse = jnp.exp(-1e4 * ((position - sources) ** 2 + (position[:, None] - 0.05) ** 2))
    speed = 0.3 + 0.2 * position[:, None] + 0.05 * jnp.sin(20 * position)
    return (pulse, 0.99 * pulse), speed**2


def simulate(fixed: bool) -> example.Loop:
    jax.config.update("jax_enable_x64", not fixed)  # The fault.
    fields, courant_squared = initial_state()
    while True:
        fields = advance(fields, courant_squared)  # The fault.
        yield


if __name__ == "__main__":
    example.run(simulate, STEPS, lambda: jax.block_until_ready(jax.live_arrays()))
