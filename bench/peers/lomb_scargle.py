"""The tallest peak of Astropy's weighted, floating-mean periodogram of each light curve."""

import json

import astropy
from astropy.timeseries import LombScargle

from protocol import read_request


def best_period(days: list[float], y: list[float], errors: list[float], shortest: float) -> float:
    periodogram = LombScargle(days, y, errors, fit_mean=True)
    # Exact sums, on a grid so fine that its spacing never decides between two aliases.
    frequency, power = periodogram.autopower(
        maximum_frequency=1 / shortest, samples_per_peak=20, method="cython"
    )
    return float(1 / frequency[power.argmax()])


if __name__ == "__main__":
    periods = [best_period(*curve) for curve in read_request()["curves"]]
    print(json.dumps({"library": f"Astropy {astropy.__version__}", "periods": periods}))
