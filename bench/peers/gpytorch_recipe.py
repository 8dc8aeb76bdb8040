"""The customary way to fit sm(10) in GPyTorch: standardised float32 data, and AdamW at rate 0.1."""

import json
import math
import time
from typing import Any

import gpytorch
import torch

from gpytorch_peer import LIBRARY
from protocol import read_request


def standardised(values: Any) -> Any:
    return ((values - values.mean()) / values.std(correction=0)).float()


def restart(x: Any, y: Any, composite: bool, steps: int) -> float:
    """The nll at which one run from a random start ends."""
    noise = gpytorch.likelihoods.GaussianLikelihood()
    mean = gpytorch.means.ConstantMean()
    kernel = gpytorch.kernels.SpectralMixtureKernel(10)
    kernel.initialize_from_data(x, y)
    if composite:
        kernel += gpytorch.kernels.PolynomialKernel(2) + gpytorch.kernels.RBFKernel()
    optimiser = torch.optim.AdamW(torch.nn.ModuleList([noise, mean, kernel]).parameters(), lr=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        nll = -noise(gpytorch.distributions.MultivariateNormal(mean(x), kernel(x))).log_prob(y)
        (nll / len(y)).backward()
        optimiser.step()
    return float(nll.nan_to_num(math.inf).item())


def main() -> None:
    request = read_request()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    values = torch.tensor(request["y"], dtype=torch.float64)
    x = standardised(torch.arange(len(values), dtype=torch.float64)).unsqueeze(-1)
    y = standardised(values)
    # PyTorch loads its compiler when it first makes an optimiser, which is no part of a fit.
    torch.optim.AdamW([torch.zeros(1, requires_grad=True)])

    start = time.perf_counter()
    ends = [
        restart(x, y, request["composite"], request["steps"]) for _ in range(request["restarts"])
    ]
    seconds = time.perf_counter() - start
    nll = min(ends) + len(y) * math.log(values.std(correction=0))
    print(json.dumps({"library": LIBRARY, "seconds": seconds, "nll": nll}))


if __name__ == "__main__":
    main()
