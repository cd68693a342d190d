"""Passes embeddings through a JAX adapter without `jax.jit`, so each operator is its own kernel.

The fixed form jits the forward pass, which fuses the operators of the norms and the activations.
"""

import math

import example
import jax
import jax.numpy as jnp

WIDTH, HIDDEN, LAYERS, BATCH, STEPS = 1024, 4096, 3, 32768, 70

Layer = dict[str, jax.Array]


def init_layer(key: jax.Array) -> Layer:
    up, down = jax.random.normal(key, (2, WIDTH, HIDDEN), jnp.bfloat16)
    return {
        "gain": jnp.ones(WIDTH, jnp.bfloat16),
        "up": up / math.sqrt(WIDTH),
        "bias": jnp.zeros(HIDDEN, jnp.bfloat16),
        "down": down.T / math.sqrt(HIDDEN),
    }


def layer_norm(x: jax.Array, gain: jax.Array) -> jax.Array:
    centered = x - x.mean(axis=-1, keepdims=True)  # The fault.
    variance = jnp.square(centered).mean(axis=-1, keepdims=True)  # The fault.
    return centered * jax.lax.rsqrt(variance + 1e-5) * gain  # The fault.


def adapt(layers: list[Layer], x: jax.Array) -> jax.Array:
    for layer in layers:
        h = layer_norm(x, layer["gain"])  # The fault.
        h = h @ layer["up"]
        h = jax.nn.gelu(h + layer["bias"])  # The fault.
        x = x + h @ layer["down"]
    return x


def serve(fixed: bool) -> example.Loop:
    data_key, *layer_keys = jax.random.split(jax.random.key(0), 1 + LAYERS)
    layers = [init_layer(key) for key in layer_keys]
    embeddings = jax.random.normal(data_key, (BATCH, WIDTH), jnp.bfloat16)
    model = jax.jit(adapt) if fixed else adapt  # The fault: the function to compile.
    total = jnp.zeros_like(embeddings)
    while True:
        total = total + model(layers, embeddings)  # The fault.
        yield


def synchronize() -> None:
    jax.block_until_ready(jax.live_arrays())


if __name__ == "__main__":
    example.run(serve, STEPS, synchronize)
