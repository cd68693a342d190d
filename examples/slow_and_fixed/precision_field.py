"""Evaluates a neural field in JAX with `Precision.HIGHEST`, left over from a check of accuracy.

That keeps float32 matrix products off the tensor cores. The fixed form uses the default precision,
which lets them run in TensorFloat-32.
"""

import functools

import example
import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import Precision

POINTS, WIDTH, LAYERS, STEPS = 131072, 512, 8, 70


@functools.partial(jax.jit, static_argnames="precision")
def density(weights: list[jax.Array], points: jax.Array, precision: Precision) -> jax.Array:
    frequencies = jnp.linspace(1.0, 64.0, WIDTH // 2)
    hidden = jnp.sin(points[:, :, None] * frequencies).reshape(-1, WIDTH)
    for weight in weights:
        hidden = jax.nn.relu(jnp.dot(hidden, weight, precision=precision))  # The fault.
    return hidden.mean(axis=1)


def render(fixed: bool) -> example.Loop:
    rng = np.random.default_rng(0)
    initial = rng.normal(0, (2 / WIDTH) ** 0.5, (LAYERS, WIDTH, WIDTH)).astype(np.float32)
    weights = jax.device_put(list(initial))
    tiles = jax.device_put(list(rng.random((8, POINTS, 2), np.float32)))
    precision = Precision.DEFAULT if fixed else Precision.HIGHEST  # The fault.
    image = {}
    while True:
        for index, points in enumerate(tiles):
            image[index] = density(weights, points, precision)  # The fault.
            yield


if __name__ == "__main__":
    example.run(render, STEPS, lambda: jax.block_until_ready(jax.live_arrays()))
