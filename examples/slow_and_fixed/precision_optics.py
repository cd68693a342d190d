"""Propagates laser beams through turbulent air in double precision, inherited from NumPy arrays.

The fixed form converts the arrays to single precision, which is ample for this simulation.
"""

import example
import numpy as np
import numpy.typing as npt
import torch

BEAMS, SIDE, SCREENS, STEPS = 32, 1024, 6, 60


def upload(array: npt.ArrayLike, fixed: bool) -> torch.Tensor:
    return torch.as_tensor(array).to("cuda", torch.complex64 if fixed else None)  # The fault.


def propagate(fixed: bool) -> example.Loop:
    generator = np.random.default_rng(0)
    position, frequency = np.linspace(-4, 4, SIDE), np.fft.fftfreq(SIDE, 1)
    profile, phase = np.exp(-(position**2) + 0j), np.exp(-40j * frequency**2)
    # The transfer function includes the inverse transform's scale, which saves a pass.
    transfer = upload(np.outer(phase, phase) / SIDE**2, fixed)
    screens = upload(np.exp(0.1j * generator.standard_normal((SCREENS, SIDE, SIDE))), fixed)
    tilts = np.exp(1j * np.outer(np.linspace(-2, 2, BEAMS), position))
    field = upload(np.outer(profile, profile), fixed) * upload(tilts, fixed)[:, None]
    while True:
        for screen in screens:
            spectrum = torch.fft.fft2(field.mul_(screen))  # The fault.
            field = torch.fft.ifft2(spectrum.mul_(transfer), norm="forward")  # The fault.
        yield


if __name__ == "__main__":
    example.run(propagate, STEPS, torch.cuda.synchronize)
