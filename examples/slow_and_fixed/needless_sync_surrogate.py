"""Trains a Flax surrogate of a simulator, and converts each step's loss to a Python float.

The fixed form keeps the losses on the GPU, so the host simulates the next batch while it trains.
"""

import functools
import os

import example
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
import optax

WIDTH, LAYERS, BATCH, TICKS, STEPS = 4096, 6, 8192, 256, 80
TICK_SECONDS = 0.002


class Surrogate(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for _ in range(LAYERS):
            x = nn.relu(nn.Dense(WIDTH, dtype=jnp.bfloat16)(x))
        return nn.Dense(3, dtype=jnp.bfloat16)(x)


def simulate(generator: np.random.Generator) -> tuple[npt.ArrayLike, npt.ArrayLike]:
    """Returns random states of the Lorenz system, and the states that they lead to."""
    start = generator.standard_normal((3, BATCH), np.float32)
    x, y, z = 10 * start
    for _ in range(TICKS):
        dx, dy, dz = 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z
        x, y, z = x + TICK_SECONDS * dx, y + TICK_SECONDS * dy, z + TICK_SECONDS * dz
    return np.stack([*start], axis=1), np.stack([x, y, z], axis=1) / 10


def train(fixed: bool) -> example.Loop:
    model, optimizer = Surrogate(), optax.adam(1e-4)

    @functools.partial(jax.jit, donate_argnums=(0, 1))
    def update(
        weights: optax.Params, state: optax.OptState, inputs: jax.Array, targets: jax.Array
    ) -> tuple[optax.Params, optax.OptState, jax.Array]:
        def error(candidate: optax.Params) -> jax.Array:
            return jnp.mean((model.apply(candidate, inputs) - targets) ** 2)

        loss, gradients = jax.value_and_grad(error)(weights)
        changes, state = optimizer.update(gradients, state)
        return optax.apply_updates(weights, changes), state, loss

    generator = np.random.default_rng(0)
    weights = jax.jit(model.init)(jax.random.key(0, impl="rbg"), np.zeros((1, 3), np.float32))
    state = optimizer.init(weights)
    losses: list[jax.Array | float] = []
    while True:
        inputs, targets = simulate(generator)
        weights, state, loss = update(weights, state, inputs, targets)
        losses.append(loss if fixed else float(loss))  # The fault.
        yield


if __name__ == "__main__":
    # Matrix products go to cuBLAS, which spares the start-up seconds of autotuning.
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_enable_triton_gemm=false")
    example.run(train, STEPS, lambda: jax.block_until_ready(jax.live_arrays()))
