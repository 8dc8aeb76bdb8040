"""GPyTorch's spectral mixture model, in float64 and with exact Cholesky solves."""

import math
from typing import Any

import gpytorch
import torch

from protocol import Reply, Request, answer, batch_of_sets, median_seconds, read_request

LIBRARY = f"GPyTorch {gpytorch.__version__} on PyTorch {torch.__version__}"


class Model:
    """A batch of independent models of one series."""

    def __init__(self, request: Request, batch: int) -> None:
        self.batch = batch
        self.device = request["device"]
        self.x = torch.tensor(request["x"], device=self.device).unsqueeze(-1)
        self.y = torch.tensor(request["y"], device=self.device)
        shape = torch.Size([batch] if batch > 1 else [])
        self.mean = gpytorch.means.ConstantMean(batch_shape=shape)
        self.noise = gpytorch.likelihoods.GaussianLikelihood(batch_shape=shape)
        self.kernel = gpytorch.kernels.SpectralMixtureKernel(
            request["components"], batch_shape=shape
        )
        self.modules = torch.nn.ModuleList([self.mean, self.noise, self.kernel]).to(self.device)
        # In bochner's order: each one's module, and its name without the "raw_".
        self.fields = [
            (self.mean, "constant"),
            (self.noise.noise_covar, "noise"),
            (self.kernel, "mixture_weights"),
            (self.kernel, "mixture_means"),
            (self.kernel, "mixture_scales"),
        ]

    def assign(self, sets: list[list[float]]) -> None:
        widths = [1, 1] + 3 * [self.kernel.num_mixtures]
        columns = torch.tensor(sets, device=self.device).split(widths, dim=1)
        for (module, name), values in zip(self.fields, columns, strict=True):
            setattr(module, name, values.reshape(getattr(module, name).shape))

    def nll(self) -> Any:
        """What ExactMarginalLogLikelihood computes, before it divides by N."""
        prior = gpytorch.distributions.MultivariateNormal(self.mean(self.x), self.kernel(self.x))
        return -self.noise(prior).log_prob(self.y).reshape(self.batch)

    def flat(self, tensors: list[Any], item: int) -> list[float]:
        return list(torch.cat([each.reshape(self.batch, -1)[item] for each in tensors]).tolist())

    def values(self, item: int) -> list[float]:
        return self.flat([getattr(module, name) for module, name in self.fields], item)

    def gradient(self, item: int) -> list[float]:
        """With respect to the values, where autograd gives it for their unconstrained forms."""
        slopes = []
        for module, name in self.fields:
            raw = getattr(module, f"raw_{name}")
            (stretch,) = torch.autograd.grad(getattr(module, name).sum(), raw)
            slopes.append(raw.grad / stretch)
        return self.flat(slopes, item)


def evaluate(request: Request, batch: int) -> Reply:
    model = Model(request, batch)
    model.assign(batch_of_sets(request, batch))
    reply: Reply = {"library": LIBRARY}

    def call() -> None:
        model.modules.zero_grad()
        nll = model.nll()
        nll.sum().backward()
        reply["nll"] = nll[-1].item()  # This also waits for the GPU.

    reply["seconds"] = median_seconds(request, call)
    if model.device == "cuda":
        reply["device_bytes"] = torch.cuda.max_memory_allocated()
        torch.cuda.empty_cache()
    return reply | {"gradient": model.gradient(-1)}


def fit(request: Request, restarts: int) -> Reply:
    """The customary recipe: starts drawn from the data, then 1,000 AdamW steps at rate 0.1."""
    model = Model(request, restarts)
    # The step size suits standardised x.
    unit = model.x.std().item()
    model.x = model.x / unit

    def call() -> None:
        model.kernel.initialize_from_data(model.x, model.y)
        optimiser = torch.optim.AdamW(model.modules.parameters(), lr=0.1)
        for _ in range(1000):
            optimiser.zero_grad()
            (model.nll().sum() / len(model.y)).backward()
            optimiser.step()

    seconds = median_seconds(request, call)
    nll, best = model.nll().nan_to_num(math.inf).min(dim=0)
    values = model.values(best)
    rates = 2 + request["components"]
    parameters = values[:rates] + [rate / unit for rate in values[rates:]]
    return {"library": LIBRARY, "seconds": seconds, "nll": nll.item(), "parameters": parameters}


def main() -> None:
    request = read_request()
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(request["threads"])
    torch.manual_seed(0)
    # Past 800 points the default is a stochastic estimate, which is another quantity.
    with gpytorch.settings.max_cholesky_size(2**31):
        answer(request, {"evaluate": evaluate, "fit": fit}[request["task"]])


if __name__ == "__main__":
    main()
