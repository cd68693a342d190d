"""A planner rolls a small dynamics model forward, launching hundreds of short kernels from Python.

The fixed form captures the planning step in a CUDA graph and replays it.
"""

import example
import torch
from torch import nn

STATE, ACTION, WIDTH, CANDIDATES, HORIZON, STEPS = 256, 16, 1024, 2048, 80, 80


class Planner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dynamics = nn.Sequential(
            nn.Linear(STATE + ACTION, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, STATE),
        )
        self.reward = nn.Linear(STATE, 1)

    @torch.no_grad()
    def forward(self, observation: torch.Tensor, plans: torch.Tensor) -> torch.Tensor:
        """Returns the mean first action of the plans, weighted by their predicted returns."""
        state = observation.expand(CANDIDATES, STATE)
        states = []
        for actions in plans:  # The fault.
            change = self.dynamics(torch.cat([state, actions], dim=1))  # The fault.
            state = torch.tanh(state + change)  # The fault.
            states.append(state)
        returns = self.reward(torch.stack(states)).sum(dim=0)
        return (returns.softmax(dim=0) * plans[0]).sum(dim=0)


def control(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        planner = Planner().bfloat16()
        observation = torch.zeros(STATE, dtype=torch.bfloat16)
        plans = torch.zeros(HORIZON, CANDIDATES, ACTION, dtype=torch.bfloat16)
        command = torch.zeros(ACTION, dtype=torch.bfloat16)
    if fixed:
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            planner(observation, plans)  # Libraries must be set up before a capture.
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            command.copy_(planner(observation, plans))
    while True:
        observation.normal_()
        plans.normal_()
        if fixed:
            graph.replay()
        else:
            command.copy_(planner(observation, plans))  # The fault.
        yield


if __name__ == "__main__":
    example.run(control, STEPS, torch.cuda.synchronize)
