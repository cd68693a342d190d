"""Identifies spoken languages with a Whisper encoder whose eager attention stores every score.

The fixed form asks for the SDPA implementation, which runs a fused attention kernel.
"""

import example
import torch
from transformers import WhisperConfig, WhisperForAudioClassification

WIDTH, HEADS, LAYERS, MEL_BINS, FRAMES, BATCH, STEPS = 768, 12, 6, 80, 3000, 12, 30


def classify(fixed: bool) -> example.Loop:
    config = WhisperConfig(
        d_model=WIDTH,
        encoder_layers=LAYERS,
        encoder_attention_heads=HEADS,
        encoder_ffn_dim=4 * WIDTH,
        decoder_attention_heads=HEADS,
        num_mel_bins=MEL_BINS,
        max_source_positions=FRAMES // 2,
        num_labels=96,
        attn_implementation="sdpa" if fixed else "eager",  # The fault.
    )
    with torch.device("cuda"):
        model = WhisperForAudioClassification(config).bfloat16().eval()
        spectrograms = torch.randn(BATCH, MEL_BINS, FRAMES, dtype=torch.bfloat16)
    languages = []
    while True:
        with torch.inference_mode():
            logits = model(spectrograms).logits  # The fault.
            languages.append(logits.argmax(dim=-1))
        yield


if __name__ == "__main__":
    example.run(classify, STEPS, torch.cuda.synchronize)
