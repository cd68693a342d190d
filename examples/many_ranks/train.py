"""A small data-parallel job with a fault on its last rank. See docs/guides/many-gpus.md.

torchrun --nproc-per-node 2 train.py [--fsdp] [--fault FAULT] [--steps N]
"""

import argparse
import os
import statistics
import threading
import time

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.fsdp import fully_shard

WIDTH = 1024
LAYERS = 3
ROWS = 16384
FAULTS = ["none", "sleep", "loader", "gpu", "moving", "skip", "stuck"]


class Batches(torch.utils.data.Dataset[Tensor]):
    def __init__(self, count: int, slow: bool) -> None:
        self.count, self.slow = count, slow

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Tensor:
        if self.slow:
            sum(i * i for i in range(400_000))  # The loader's fault.
        return torch.full((WIDTH,), index / self.count)


def join_job() -> int:
    rank, local_rank = int(os.environ["RANK"]), int(os.environ["LOCAL_RANK"])
    if torch.cuda.device_count() == 1:
        # NCCL refuses two ranks on one GPU of one host, so each claims a host of its own.
        os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    device = torch.device("cuda", local_rank % torch.cuda.device_count())
    torch.cuda.set_device(device)
    dist.init_process_group("nccl", device_id=device)
    return rank


def make_model(sharded: bool) -> nn.Module:
    model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(LAYERS))).cuda()
    if not sharded:
        return nn.parallel.DistributedDataParallel(model)
    for layer in model:
        fully_shard(layer)
    fully_shard(model)
    return model


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fsdp", action="store_true")
    parser.add_argument("--fault", choices=FAULTS, default="none")
    parser.add_argument("--steps", type=int, default=40)
    options = parser.parse_args()
    rank = join_job()
    fault = options.fault if rank == dist.get_world_size() - 1 else "none"

    model = make_model(options.fsdp)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
    inputs = torch.randn(ROWS, WIDTH, device="cuda")
    square = torch.randn(8192, 8192, device="cuda")
    loader = torch.utils.data.DataLoader(Batches(options.steps, fault == "loader"))
    ends = []
    for step, batch in enumerate(loader):
        if fault == "sleep" or (options.fault == "moving" and step % dist.get_world_size() == rank):
            time.sleep(0.02)  # The sleep's fault.
        if fault == "gpu":
            square @ square  # The GPU's fault.
        if fault == "stuck" and step == options.steps // 2:
            threading.Event().wait()  # The stuck rank's fault.
        loss = model(inputs + batch.cuda()).square().mean()  # The forward pass.
        loss.backward()  # The backward pass.
        optimizer.step()
        optimizer.zero_grad()
        total = loss.detach()
        if fault != "skip" or step != options.steps // 2:
            dist.all_reduce(total)  # The skipped collective.
        total.item()  # The wait for the loss.
        ends.append(time.perf_counter())
    if rank == 0:
        step_s = statistics.mean(b - a for a, b in zip(ends[9:], ends[10:], strict=False))
        print(f"step_ms {step_s * 1e3:.3f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
