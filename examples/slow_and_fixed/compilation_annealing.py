"""Anneals an alloy in JAX with the temperature as a static argument, so each new one recompiles.

The fixed form passes the temperature as an ordinary argument, and compiles once.
"""

import example
import jax
import jax.numpy as jnp
import numpy as np

SIDE, SWEEPS, STEPS_PER_STAGE, STEPS = 6144, 40, 10, 50
TIME_STEP = 0.05


def evolve(phase: jax.Array, temperature: float) -> tuple[jax.Array, jax.Array]:
    """Advances the Allen-Cahn equation, and also returns how ordered the alloy has become."""

    def sweep(_: int, field: jax.Array) -> jax.Array:
        edged = jnp.pad(field, 1)
        neighbours = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
        return field + TIME_STEP * (neighbours - 4 * field + (1 - temperature - field**2) * field)

    phase = jax.lax.fori_loop(0, SWEEPS, sweep, phase)
    return phase, jnp.mean(phase**2)


def anneal(fixed: bool) -> example.Loop:
    jax.clear_caches()  # Or a second run in this process would find the first one's programs.
    static = () if fixed else ("temperature",)  # The fault.
    advance = jax.jit(evolve, static_argnames=static, donate_argnames="phase")  # The fault.
    phase = jax.device_put(np.random.default_rng(0).random((SIDE, SIDE), np.float32) - 0.5)
    temperature = 0.9
    while True:
        for _ in range(STEPS_PER_STAGE):
            phase, order = advance(phase, temperature)  # The fault.
            yield
        temperature *= 0.9 + 0.05 * float(order)  # Cools more slowly as the alloy orders.


if __name__ == "__main__":
    example.run(anneal, STEPS, lambda: jax.block_until_ready(jax.live_arrays()))
