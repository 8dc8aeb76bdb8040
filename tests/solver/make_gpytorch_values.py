"""Writes gpytorch_values.json: likelihoods, gradients and predictions computed by GPyTorch."""

import json
from pathlib import Path

import gpytorch
import torch
from gpytorch import kernels

torch.set_default_dtype(torch.float64)

CENTRE, SCALE = 20.0, 15.0
MATERN = {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5}


class Model(gpytorch.models.ExactGP):
    """The sum of all stationary and polynomial terms. `slots` has bochner's parameter order."""

    def __init__(self, x, y, yerr):
        likelihood = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(
            yerr**2, learn_additional_noise=True
        )
        super().__init__(x, y, likelihood)
        self.mean = gpytorch.means.ConstantMean()
        self.mixture = kernels.SpectralMixtureKernel(3)
        self.poly = kernels.ScaleKernel(kernels.PolynomialKernel(2))
        base_kernels = [kernels.RBFKernel(), *(kernels.MaternKernel(nu) for nu in MATERN.values())]
        self.radial = torch.nn.ModuleList(kernels.ScaleKernel(base) for base in base_kernels)
        self.slots = [
            (self.mean, "constant", [0.4]),
            (likelihood.second_noise_covar, "noise", [0.03]),
            (self.mixture, "mixture_weights", [0.9, 0.3, 0.05]),
            (self.mixture, "mixture_means", [0.11, 0.27, 0.41]),
            (self.mixture, "mixture_scales", [0.002, 0.01, 0.05]),
            (self.poly, "outputscale", [0.2]),
            (self.poly.base_kernel, "offset", [0.7]),
        ]
        for term, lengthscale in zip(self.radial, [9.0, 30.0, 4.0, 2.0], strict=True):
            self.slots += [
                (term, "outputscale", [0.1]),
                (term.base_kernel, "lengthscale", [lengthscale]),
            ]
        for module, name, values in self.slots:
            setattr(module, name, torch.tensor(values).reshape(getattr(module, name).shape))

    def forward(self, x):
        covariance = self.mixture(x) + self.poly((x - CENTRE) / SCALE)
        for term in self.radial:
            covariance = covariance + term(x)
        return gpytorch.distributions.MultivariateNormal(self.mean(x), covariance)

    def compute_gradient(self, nll):
        """The gradient with respect to the constrained parameters, not GPyTorch's raw ones."""
        derivatives = []
        for module, name, _ in self.slots:
            raw = getattr(module, f"raw_{name}")
            (raw_gradient,) = torch.autograd.grad(nll, raw, retain_graph=True)
            (jacobian,) = torch.autograd.grad((1 * getattr(module, name)).sum(), raw)
            derivatives += (raw_gradient / jacobian).flatten().tolist()
        return derivatives


def make_case(x, yerr):
    y = (torch.sin(0.7 * x) + x / 30 + 0.2 * torch.randn(len(x))).round(decimals=3)
    model = Model(x, y, yerr)
    mll = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    nll = -len(x) * mll(model(*model.train_inputs), y)
    gradient = model.compute_gradient(nll)
    at = torch.tensor([-2.0, 10.25, 41.0, 42.0, 60.0])
    posterior = model.eval()(at)
    return {
        "x": x.tolist(),
        "y": y.tolist(),
        "yerr": yerr.tolist(),
        "parameters": [value for _, _, values in model.slots for value in values],
        "nll": nll.item(),
        "gradient": gradient,
        "at": at.tolist(),
        "mean": posterior.mean.tolist(),
        "variance": posterior.variance.tolist(),
    }


def main():
    torch.manual_seed(0)
    even = torch.tensor([float(i) for i in range(41) if i not in (5, 6, 33)])
    uneven = (40 * torch.rand(30)).round(decimals=2)
    with gpytorch.settings.min_fixed_noise(double_value=0.0):
        cases = {
            "even": make_case(even, torch.zeros(len(even))),
            "uneven": make_case(uneven, (0.3 * torch.rand(30)).round(decimals=2)),
        }
    values = {"gpytorch": gpytorch.__version__, "centre": CENTRE, "scale": SCALE, **cases}
    Path(__file__).with_name("gpytorch_values.json").write_text(json.dumps(values) + "\n")


if __name__ == "__main__":
    main()
