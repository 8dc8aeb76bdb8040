"""The batched likelihood, and models that are carried over from GPyTorch."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bochner
import pages
from conftest import ROOT, one_line, textbook, wave

X, Y, AT = np.arange(60.0) ** 1.1, wave(), np.array([100.0, 3.25])
SETS = np.array([[3.0, 0.02, 0.6, 0.08, 0.01], [2.5, 0.3, 0.1, 0.2, 0.05]])


def reference(values):
    mean, noise, *line = values
    return textbook(X, Y, AT, *line, noise, mean)


@pytest.fixture
def likelihood():
    return bochner.Likelihood(X, Y, kernel="sm(1)")


def test_a_batch_has_the_textbooks_values_and_slopes(likelihood):
    def slopes(values):
        steps = 1e-6 * np.diag(values)
        rises = [reference(values + step)[0] - reference(values - step)[0] for step in steps]
        return rises / (2e-6 * values)

    for _ in ("on a worker", "on this thread, now that it is known to be brief"):
        nll, gradient = likelihood.evaluate(SETS)
        assert_allclose(nll, [reference(values)[0] for values in SETS], rtol=1e-11)
        assert_allclose(gradient, [slopes(values) for values in SETS], rtol=1e-5)
    _, mean, covariance = reference(SETS[0])
    assert_allclose(likelihood.posterior(SETS[0], AT), [mean, np.diag(covariance)], rtol=1e-9)


def test_results_follow_the_shape_of_the_batch(likelihood):
    nll, gradient = likelihood.evaluate(SETS)
    alone = likelihood.evaluate(list(SETS[1]))
    assert isinstance(alone.nll, float)
    assert_array_equal(alone.gradient, gradient[1])
    assert_array_equal(likelihood.evaluate(np.asfortranarray([SETS] * 3)).nll, [nll] * 3)
    assert likelihood.evaluate(SETS[:0]).gradient.shape == (0, 5)
    with pytest.raises(bochner.InputError, match="has 5 parameters, not 2"):
        likelihood.evaluate(SETS.T)


def test_a_set_fails_alone(likelihood):
    sets = [-SETS[0], SETS[1]]
    nll, gradient = likelihood.evaluate(sets)
    assert_allclose(nll, [np.inf, reference(SETS[1])[0]])
    assert np.isnan(gradient[0]).all()
    assert likelihood.status(sets) == ["invalid_parameters", "ok"]


def test_vectors_have_names_and_become_parameters(likelihood):
    parameters = one_line(weight=0.6, frequency=0.08, bandwidth=0.01, noise=0.02, mean=3.0)
    assert likelihood.unflatten(SETS[0]) == parameters
    assert_array_equal(likelihood.flatten(parameters), SETS[0])
    other = bochner.Likelihood(X, Y, kernel="sm(2)+rbf")
    assert other.names[1:5] == ["noise_variance", "sm.weight[1]", "sm.weight[2]", "sm.frequency[1]"]
    assert other.names[-1] == "rbf.lengthscale"
    with pytest.raises(bochner.InputError, match="differ from the kernel"):
        other.flatten(parameters)


@pytest.mark.parametrize("kernel", ["poly(1)", "gsm(1)", "rbf"])
def test_a_kernel_given_as_text_is_completed_as_in_a_fit(kernel):
    known = {"regressors": {"z": np.cos(X)}}
    model = bochner.fit(X, Y, kernel=kernel, inference="ml", restarts=2, **known)
    likelihood = bochner.Likelihood(X, Y, kernel=kernel, **known)
    assert likelihood.names[-1] == "linear.variance"
    assert_allclose(likelihood.evaluate(likelihood.flatten(model.parameters)).nll, model.nll)


def module(name, **members):
    """Stands in for an object of GPyTorch, with arrays for its tensors."""
    return type(name, (SimpleNamespace,), {})(**members)


def test_gpytorchs_recorded_likelihood_and_posterior_carry_over():
    record = json.loads((ROOT / "tests/solver/gpytorch_values.json").read_text())
    case = record["uneven"]
    mean, noise, mixture, (variance, offset), radial = np.split(case["parameters"], [1, 2, 11, 13])
    weights, means, scales = mixture.reshape(3, 3, 1, 1)
    sm = {"mixture_weights": weights / 2, "mixture_means": means, "mixture_scales": scales}
    parts = [
        (2, module("SpectralMixtureKernel", num_mixtures=3, **sm)),
        (variance, module("PolynomialKernel", power=2, offset=offset)),
        (radial[0], module("RBFKernel", lengthscale=radial[1])),
    ]
    for nu, (scale, length) in zip((0.5, 1.5, 2.5), radial[2:].reshape(3, 2), strict=True):
        parts.append((scale, module("MaternKernel", nu=nu, lengthscale=length)))
    scaled = [module("ScaleKernel", outputscale=np.array(s), base_kernel=k) for s, k in parts]
    modules = [
        module("ConstantMean", constant=mean),
        module("AdditiveKernel", kernels=scaled),
        module("FixedNoiseGaussianLikelihood", second_noise_covar=SimpleNamespace(noise=noise)),
    ]
    parameters = bochner.from_gpytorch(*modules)
    # The recorded model shifted and scaled x for this term alone.
    parameters["terms"][1] |= {"centre": record["centre"], "scale": record["scale"]}

    likelihood = bochner.Likelihood(case["x"], case["y"], yerr=case["yerr"], kernel=parameters)
    values = likelihood.flatten(parameters)
    assert_allclose(likelihood.evaluate(values).nll, case["nll"], rtol=1e-7)
    assert_allclose(
        likelihood.posterior(values, case["at"]), [case["mean"], case["variance"]], 1e-6
    )
    with pytest.raises(bochner.InputError, match="no term for GPyTorch's ProductKernel"):
        bochner.from_gpytorch(modules[0], module("ProductKernel"), modules[2])


def manuals_recipe(gp):
    """The names that the manual's sample for GPyTorch defines."""
    blocks = pages.read(ROOT / "docs/python.md").blocks
    names = {"bochner": bochner, "gp": gp}
    exec(next(block.code for block in blocks if "from_gpytorch" in block.code), names)
    return names


def test_the_manuals_recipe_runs_on_a_stand_in():
    gp = SimpleNamespace(
        mean_module=module("ConstantMean", constant=np.array(3.0)),
        covar_module=module("RBFKernel", lengthscale=np.array(2.0)),
        likelihood=module("GaussianLikelihood", noise=np.array(0.1)),
        train_inputs=[module("Tensor", cpu=lambda: X[:, None])],
        train_targets=module("Tensor", cpu=lambda: Y),
    )
    names = manuals_recipe(gp)
    assert names["same"].kernel == names["polished"].kernel == "rbf"
    assert names["polished"].parameters["noise_variance"] < 0.05


@pytest.mark.filterwarnings("ignore")
def test_the_manuals_recipe_agrees_with_gpytorch_itself():
    gpytorch = pytest.importorskip("gpytorch")
    torch = pytest.importorskip("torch")
    kernels = gpytorch.kernels
    x, y, at = (torch.tensor(values / 50) for values in (X, 50 * Y, AT))

    class Fitted(gpytorch.models.ExactGP):
        def __init__(self):
            super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
            self.mean_module = gpytorch.means.ConstantMean()
            inner = kernels.SpectralMixtureKernel(3) + kernels.MaternKernel(1.5)
            trend = kernels.PolynomialKernel(2) + kernels.LinearKernel() + kernels.RBFKernel()
            self.covar_module = kernels.ScaleKernel(inner) + trend

        def forward(self, x):
            return gpytorch.distributions.MultivariateNormal(
                self.mean_module(x), self.covar_module(x)
            )

    gp = Fitted().double()
    marginal = gpytorch.mlls.ExactMarginalLogLikelihood(gp.likelihood, gp)
    optimiser = torch.optim.Adam(gp.parameters(), lr=0.1)
    for _ in range(20):
        optimiser.zero_grad()
        (-marginal(gp(x), y)).backward()
        optimiser.step()
    names = manuals_recipe(gp)

    likelihood = bochner.Likelihood(x, y, kernel=names["parameters"])
    nll, _ = likelihood.evaluate(likelihood.flatten(names["parameters"]))
    assert_allclose(nll, -len(y) * marginal(gp(x), y).item(), rtol=1e-9)
    want, got = gp.likelihood(gp.eval()(at)), names["same"].predict(at)
    assert_allclose([got.mean, got.sd], [want.mean.tolist(), want.stddev.tolist()], rtol=1e-8)
    assert names["polished"].nll < nll
