"""Four ranks with sub-groups, messages, an all-to-all and a graph. Rank 3 is late.

With a folder as its argument, each rank also writes PyTorch's own trace there.
"""

import contextlib
import os
import sys
import time

RANK = int(os.environ["RANK"])
os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")


def main():
    import torch
    import torch.distributed as dist

    eager = {"device_id": torch.device("cuda", 0)} if "LAZY" not in os.environ else {}
    dist.init_process_group("nccl", **eager)
    pair = [dist.new_group(ranks) for ranks in ([0, 1], [2, 3])][RANK // 2]
    other = (RANK + 2) % 4
    small, medium, large = (torch.ones(n, device="cuda") for n in (1000, 2000, 4000))
    received, gathered = torch.empty_like(medium), torch.empty_like(large)

    def step():
        if RANK == 3:
            time.sleep(0.05)
        dist.all_reduce(small.sin_(), group=pair)
        if RANK < 2:
            dist.send(medium, other)
        else:
            dist.recv(received, other)
        batch = [dist.P2POp(dist.isend, medium, other), dist.P2POp(dist.irecv, received, other)]
        for request in dist.batch_isend_irecv(batch):
            request.wait()
        dist.all_to_all_single(gathered, large)
        dist.all_gather_into_tensor(gathered, small)
        dist.broadcast(medium, 0)

    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        dist.all_reduce(large.cos_())
    with torch.profiler.profile() if sys.argv[1:] else contextlib.nullcontext() as profile:
        for _ in range(8):
            step()
            graph.replay()
            torch.cuda.synchronize()
    if profile:
        profile.export_chrome_trace(f"{sys.argv[1]}/groups{RANK}.json.gz")
    del graph
    dist.destroy_process_group()


main()
