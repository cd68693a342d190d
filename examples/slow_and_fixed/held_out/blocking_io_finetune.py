"""Fine-tunes a small BERT and writes its checkpoints in the training thread, while the GPU idles.

The fixed form writes them in a background thread, as asynchronous checkpointing does.
"""

import itertools
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import example
import torch
from transformers import BertConfig, BertForSequenceClassification

VOCABULARY, WIDTH, HEADS, LAYERS, TOPICS = 16384, 768, 12, 3, 8
BATCH, LENGTH, SAVE_EVERY, STEPS = 128, 256, 10, 50


def save(weights: dict[str, torch.Tensor], copied: torch.cuda.Event, path: Path) -> None:
    copied.synchronize()
    torch.save(weights, path)  # The fault.


def train(fixed: bool) -> example.Loop:
    config = BertConfig(
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=4 * WIDTH,
        num_attention_heads=HEADS,
        num_hidden_layers=LAYERS,
        num_labels=TOPICS,
    )
    with torch.device("cuda"):
        model = BertForSequenceClassification(config).bfloat16()
        tokens = torch.randint(1, VOCABULARY, (BATCH, LENGTH))
        topics = torch.randint(TOPICS, (BATCH,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    weights = model.state_dict()
    staged = {name: weight.cpu().pin_memory() for name, weight in weights.items()}
    copied = torch.cuda.Event()
    saving: Future[None] | None = None
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(max_workers=1) as writer:
        for step in itertools.count(1):
            model(input_ids=tokens, labels=topics).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if step % SAVE_EVERY == 0:
                if saving is not None:
                    saving.result()  # The last checkpoint must be out of the staging buffers.
                for name, weight in weights.items():
                    staged[name].copy_(weight, non_blocking=True)
                copied.record()
                path = Path(folder) / f"step_{step}.pt"
                if fixed:
                    saving = writer.submit(save, staged, copied, path)
                else:
                    save(staged, copied, path)  # The fault.
            yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
