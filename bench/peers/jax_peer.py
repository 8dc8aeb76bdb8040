"""The likelihood as an expert would write it in JAX: one compiled function over the whole batch.

It takes sines and cosines per point instead of per pair, and differentiates only the kernel,
with the trace formula in place of a backward pass through the Cholesky factorisation.
"""

from typing import Any

import jax
import jax.numpy as jnp

from protocol import Reply, Request, answer, batch_of_sets, median_seconds, read_request


def signal_covariance(components: Any, x: Any) -> Any:
    squared_lags = jnp.square(x[:, None] - x[None, :])
    terms = []
    # Unrolled, so that XLA fuses the sum and never holds a Q x N x N array.
    for weight, frequency, bandwidth in components.reshape(3, -1).T:
        phases = 2 * jnp.pi * frequency * x
        cosines, sines = jnp.cos(phases), jnp.sin(phases)
        waves = jnp.outer(cosines, cosines) + jnp.outer(sines, sines)
        terms.append(weight * waves * jnp.exp(-2 * jnp.pi**2 * bandwidth**2 * squared_lags))
    return sum(terms)


def nll_and_gradient(parameters: Any, x: Any, y: Any) -> tuple[Any, Any]:
    identity = jnp.eye(x.size)
    residual = y - parameters[0]
    signal, back = jax.vjp(lambda components: signal_covariance(components, x), parameters[2:])
    lower = jnp.linalg.cholesky(signal + parameters[1] * identity)
    inverse = jax.scipy.linalg.cho_solve((lower, True), identity)
    alpha = inverse @ residual
    nll = (residual @ alpha + x.size * jnp.log(2 * jnp.pi)) / 2 + jnp.log(lower.diagonal()).sum()
    half_w = (inverse - jnp.outer(alpha, alpha)) / 2
    return nll, jnp.hstack([-alpha.sum(), half_w.trace(), *back(half_w)])


def evaluate(request: Request, batch: int) -> Reply:
    inputs = [
        jnp.array(each) for each in (batch_of_sets(request, batch), request["x"], request["y"])
    ]
    compiled = jax.jit(jax.vmap(nll_and_gradient, in_axes=(0, None, None)))
    reply: Reply = {"library": f"JAX {jax.__version__}"}

    def call() -> None:
        reply["results"] = jax.block_until_ready(compiled(*inputs))

    reply["seconds"] = median_seconds(request, call)
    nll, gradient = jax.device_get(reply.pop("results"))
    if request["device"] == "cuda":
        reply["device_bytes"] = jax.devices()[0].memory_stats()["peak_bytes_in_use"]
    return reply | {"nll": float(nll[-1]), "gradient": gradient[-1].tolist()}


def main() -> None:
    request = read_request()
    jax.config.update("jax_platforms", request["device"])
    jax.config.update("jax_enable_x64", True)
    answer(request, evaluate)


if __name__ == "__main__":
    main()
