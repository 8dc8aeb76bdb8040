"""Simulated sparse light curves, against the Lomb-Scargle periodogram."""

import math
import random
from dataclasses import dataclass

from studies.lab import Lab
from studies.stars import is_right
from targets import Target

CURVES = 100
YEAR = 365.25
HARMONICS = 6


@dataclass(frozen=True)
class Curve:
    period: float
    days: list[float]
    y: list[float]
    errors: list[float]


def _log_uniform(draw: random.Random, least: float, most: float) -> float:
    return math.exp(draw.uniform(math.log(least), math.log(most)))


def _visits(draw: random.Random) -> list[float]:
    """At most one a night, in the dark, and near the star's transit."""
    count, seasons = draw.randint(20, 40), draw.randint(2, 5)
    scatter_hours = _log_uniform(draw, 0.5, 2)
    visits: dict[int, float] = {}
    while len(visits) < count:
        # The star transits at midnight in mid-season, and 4 minutes sooner each night.
        from_middle = draw.randint(-90, 90)
        hours = -24 * from_middle / YEAR + draw.gauss(0, scatter_hours)
        if abs(hours) < 5:
            night = round(YEAR * draw.randrange(seasons)) + from_middle
            visits[night] = night + hours / 24
    return sorted(visits.values())


def simulate(seed: int) -> Curve:
    """A pulsating star: a rounded sawtooth, whose fundamental has amplitude 1."""
    draw = random.Random(seed)
    days = _visits(draw)
    period, start = _log_uniform(draw, 0.25, 10), draw.random()
    decay, skew = draw.uniform(0.2, 0.6), draw.gauss(0, 0.5)
    noise = _log_uniform(draw, 0.02, 0.2)
    errors = [noise * draw.lognormvariate(0, 0.3) for _ in days]

    def brightness(day: float) -> float:
        angle = math.tau * (day / period + start)
        return sum(decay**k * math.sin((k + 1) * angle + k * skew) for k in range(HARMONICS))

    y = [draw.gauss(brightness(day), error) for day, error in zip(days, errors, strict=True)]
    return Curve(period, days, y, errors)


def lead(lab: Lab) -> float:
    curves = [simulate(seed) for seed in range(CURVES)]
    fits = [lab.fit((curve.days, curve.y, curve.errors), kernel="sm(10)") for curve in curves]
    requests = [
        (curve.days, curve.y, curve.errors, fit.summary["search"]["min_period"])
        for curve, fit in zip(curves, fits, strict=True)
    ]
    found = {
        "bochner": [next(iter(fit.periods), None) for fit in fits],
        "Lomb-Scargle": lab.ask("lomb_scargle", curves=requests)["periods"],
    }
    truth = [curve.period for curve in curves]
    right = {name: sum(map(is_right, periods, truth)) for name, periods in found.items()}
    for name, count in right.items():
        lab.record("Sparse light curves", {"Method": name, "Curves": CURVES, "Right": count})
    for seed, curve in enumerate(curves):
        periods = {name: each[seed] for name, each in found.items()}
        if not all(is_right(period, curve.period) for period in periods.values()):
            row = {"Seed": seed, "Points": len(curve.days), "Period, days": curve.period}
            lab.record("Sparse light curves that either gets wrong", row | periods)
    return right["bochner"] - right["Lomb-Scargle"]


TARGETS = [
    Target("sparse", f"Right periods of {CURVES}, less those of Lomb-Scargle", lead, at_least=1)
]
