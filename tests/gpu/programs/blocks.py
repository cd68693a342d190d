"""Blocks of a PyTorch program that has already used CUDA. It checks their traces itself."""

import sys

import torch

import warpglass

x = torch.ones(1 << 20, device="cuda")


def launches(trace):
    """How many kernels of each kind of operator were timed."""
    kernels = trace.view("kernels")
    assert not any(row["untimed"] for row in kernels), "some are untimed"
    names = [row["name"] for row in kernels for _ in range(row["calls"])]
    kinds = ["sin" if "sin_kernel" in n else "cos" if "cos_kernel" in n else n for n in names]
    return {kind: kinds.count(kind) for kind in kinds}


def repeat(operator, times):
    for _ in range(times):
        with torch.cuda.nvtx.range(operator.__name__):
            operator(x)


def block(name, times):
    with warpglass.profile(name, quiet=True) as recording:
        repeat(torch.sin, times)
    trace = recording.trace
    assert launches(trace) == {"sin": times}, launches(trace)
    assert trace.warnings == [], trace.warnings
    return trace


def seen_by_torch(times):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        repeat(torch.cos, times)
        torch.cuda.synchronize()
    return sum("cos_kernel" in event.name for event in profile.events())


def three():
    for number in (1, 2, 3):
        repeat(torch.cos, 500)
        repeat(torch.sin, 500)
        trace = block(f"{number}.wg", 100 * number)
        ranges = {row["name"]: row["calls"] for row in trace.view("ranges")}
        assert ranges.get("sin") == 100 * number and "cos" not in ranges, ranges
        operators = list(trace.view("operators"))
        assert [row["name"] for row in operators] == ["aten::sin"], operators
        stacks = str(list(trace.view("stacks")))
        assert "blocks.py" in stacks, stacks


def with_torch_profiler():
    block("before.wg", 10)
    assert seen_by_torch(20) == 20
    block("after.wg", 30)
    with warpglass.profile("around.wg", quiet=True) as recording:
        repeat(torch.sin, 5)
        assert seen_by_torch(40) == 40
        repeat(torch.sin, 5)
    assert launches(recording.trace) == {"sin": 10}, launches(recording.trace)


def graphs():
    def captured():
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = x.sin().sin()
        return graph, result

    older = captured()
    with warpglass.profile("capture.wg", quiet=True):
        newer = captured()
    for number in range(3):
        x.fill_(number)
        with warpglass.profile(f"{number}.wg", quiet=True) as recording:
            older[0].replay()
            newer[0].replay()
        assert launches(recording.trace) == {"sin": 4}, launches(recording.trace)
        x.fill_(number + 0.5)
        for graph, result in (older, newer):
            graph.replay()
            assert torch.equal(result, x.sin().sin())


def training():
    """The backward pass launches from a thread of its own, and a loader's thread pins memory."""
    model = torch.nn.Linear(64, 64).cuda()
    rows = torch.utils.data.TensorDataset(torch.ones(4000, 64))
    batches = iter(torch.utils.data.DataLoader(rows, 8, num_workers=1, pin_memory=True))

    def step():
        model.zero_grad()
        model(next(batches)[0].cuda(non_blocking=True)).sin().sum().backward()

    step()
    for number in range(40):
        with warpglass.profile(f"{number}.wg", quiet=True) as recording:
            step()
        step()
        counts = launches(recording.trace)
        assert (counts["sin"], counts["cos"]) == (1, 1), counts


globals()[sys.argv[1]]()
