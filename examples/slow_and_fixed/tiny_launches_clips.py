"""Tags sounds in JAX, and pools each clip's frames with a tiny call of its own in a Python loop.

The fixed form pools the whole batch in one call, with `jax.vmap`.
"""

import os

import example
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

BANDS, WIDTH, LAYERS, TAGS, CLIPS, FRAMES, STEPS = 128, 2048, 7, 64, 256, 128, 60


class FrameTagger(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for _ in range(LAYERS):
            x = nn.relu(nn.Dense(WIDTH, dtype=jnp.bfloat16, param_dtype=jnp.bfloat16)(x))
        return nn.Dense(TAGS, dtype=jnp.bfloat16, param_dtype=jnp.bfloat16)(x)


def pool(logits: jax.Array) -> jax.Array:
    """Returns each tag's probability in one clip, to which confident frames contribute most."""
    probabilities = nn.sigmoid(logits.astype(jnp.float32))
    return jnp.sum(probabilities**2, axis=0) / jnp.sum(probabilities, axis=0)


def tag(fixed: bool) -> example.Loop:
    model = FrameTagger()
    spectra = np.random.default_rng(0).standard_normal((CLIPS, FRAMES, BANDS), np.float32)
    clips = jax.device_put(spectra.astype(jnp.bfloat16))
    weights = jax.jit(model.init)(jax.random.key(0, impl="rbg"), spectra[0, :1])
    score, pool_clip, pool_batch = jax.jit(model.apply), jax.jit(pool), jax.jit(jax.vmap(pool))
    tags: list[jax.Array] = []
    while True:
        logits = score(weights, clips)
        if fixed:
            tags.append(pool_batch(logits))
        else:
            tags.append(jnp.stack([pool_clip(clip) for clip in logits]))  # The fault.
        yield


if __name__ == "__main__":
    # Matrix products go to cuBLAS, which spares the start-up seconds of autotuning.
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_enable_triton_gemm=false")
    example.run(tag, STEPS, lambda: jax.block_until_ready(jax.live_arrays()))
