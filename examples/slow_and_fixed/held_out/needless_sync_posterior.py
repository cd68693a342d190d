"""Calls `float(loss)` after each JAX step, so the host cannot simulate the next batch meanwhile.

The fixed form keeps the losses as device arrays, which lets dispatch run ahead of the GPU.
"""

import itertools

import example
import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
import optax

BATCH, READINGS, UNKNOWNS, WIDTH, HIDDEN_LAYERS, STEPS = 16384, 16, 2, 2048, 7, 100
TIMES = np.linspace(0.0, 2.0, READINGS, dtype=np.float32)
OPTIMIZER = optax.adam(1e-4)

Floats = npt.NDArray[np.float32]
Weights = list[jax.Array]


def simulate(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Returns noisy decay curves, and the amplitude and rate behind each."""
    unknowns = rng.random((BATCH, UNKNOWNS), dtype=np.float32)
    noise = rng.standard_normal((BATCH, READINGS), dtype=np.float32)
    return unknowns[:, :1] * np.exp(-unknowns[:, 1:] * TIMES) + 0.05 * noise, unknowns


def squared_error(weights: Weights, curves: jax.Array, unknowns: jax.Array) -> jax.Array:
    x = curves.astype(jnp.bfloat16)
    for weight in weights[:-1]:
        x = jax.nn.relu(x @ weight.astype(jnp.bfloat16))
    estimates = x @ weights[-1].astype(jnp.bfloat16)
    return jnp.mean((estimates.astype(jnp.float32) - unknowns) ** 2)


def update(
    weights: Weights, state: optax.OptState, curves: jax.Array, unknowns: jax.Array
) -> tuple[Weights, optax.OptState, jax.Array]:
    loss, gradients = jax.value_and_grad(squared_error)(weights, curves, unknowns)
    changes, state = OPTIMIZER.update(gradients, state)
    return optax.apply_updates(weights, changes), state, loss


def train(fixed: bool) -> example.Loop:
    jax.clear_caches()  # Each form compiles for itself.
    rng = np.random.default_rng(0)
    sizes = [READINGS, *[WIDTH] * HIDDEN_LAYERS, UNKNOWNS]
    weights = [
        jnp.asarray((rng.random(shape, dtype=np.float32) - 0.5) * (24 / shape[0]) ** 0.5)
        for shape in itertools.pairwise(sizes)
    ]
    state = OPTIMIZER.init(weights)
    step = jax.jit(update, donate_argnums=(0, 1))
    losses: list[jax.Array | float] = []
    while True:
        curves, unknowns = simulate(rng)
        weights, state, loss = step(weights, state, curves, unknowns)
        losses.append(loss if fixed else float(loss))  # The fault.
        yield


def synchronize() -> None:
    jax.block_until_ready(jax.live_arrays())


if __name__ == "__main__":
    example.run(train, STEPS, synchronize)
