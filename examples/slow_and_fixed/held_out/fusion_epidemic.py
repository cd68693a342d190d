"""Advances millions of stochastic epidemics with a chain of small elementwise operations.

The fixed form compiles the daily update with `torch.compile`, which fuses the chain.
"""

import example
import torch

SCENARIOS, POPULATION, DAYS_PER_WEEK, STEPS = 1 << 24, 1e6, 7, 60


def advance_day(
    susceptible: torch.Tensor, infected: torch.Tensor, rates: torch.Tensor, noise: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    contact_rate, recovery_rate = rates
    expected = contact_rate * susceptible * infected / POPULATION  # The fault.
    cases = torch.minimum(expected + expected.sqrt() * noise[0], susceptible)  # The fault.
    expected = recovery_rate * infected  # The fault.
    recoveries = expected + expected.sqrt() * noise[1]  # The fault.
    return susceptible - cases, (infected + cases - recoveries).clamp(min=0)  # The fault.


def simulate(fixed: bool) -> example.Loop:
    advance = torch.compile(advance_day) if fixed else advance_day  # The fault.
    with torch.device("cuda"):
        susceptible = torch.full((SCENARIOS,), POPULATION - 100)
        infected = torch.full((SCENARIOS,), 100.0)
        rates = torch.tensor([[0.12], [0.08]]) + 0.05 * torch.rand(2, SCENARIOS)
        noise = torch.empty(2, SCENARIOS)
    weekly_infected = []
    while True:
        for _ in range(DAYS_PER_WEEK):
            noise.normal_()
            susceptible, infected = advance(susceptible, infected, rates, noise)  # The fault.
        weekly_infected.append(infected.mean())
        yield


if __name__ == "__main__":
    example.run(simulate, STEPS, torch.cuda.synchronize)
