"""Many components on a long series: the hourly sea level at Vlissingen."""

from functools import cache

from measure import NotMeasuredError
from programs import usable_cores
from studies.lab import Fit, Lab
from targets import Target

FOUR_YEARS, LAST_YEAR = 35_064, 8760
LARGEST = 20


def levels(lab: Lab) -> list[str]:
    return lab.columns("series/tide_vlissingen_hourly.csv")["level_cm"]


@cache
def four_years(lab: Lab) -> Fit:
    return lab.fit((range(FOUR_YEARS), levels(lab)[:FOUR_YEARS]), threads=2, kernel="sm(64)")


def constituents_found(lab: Lab) -> float:
    table = lab.columns("series/tide_vlissingen_constituents.csv")
    amplitudes, periods = map(float, table["amplitude_cm"]), map(float, table["period_hours"])
    published = sorted(zip(amplitudes, periods, table["name"], strict=True), reverse=True)
    found = 0
    for amplitude, period, name in published[:LARGEST]:
        cycles = FOUR_YEARS * min(abs(1 / each - 1 / period) for each in four_years(lab).periods)
        row = {"Constituent": name, "Amplitude, cm": amplitude, "Period, hours": period}
        lab.record("The tide", row | {"Error, cycles over the span": cycles})
        found += cycles <= 0.5
    return found


def seconds(lab: Lab) -> float:
    if len(usable_cores()) < 2:
        raise NotMeasuredError("needs 2 cores")
    return four_years(lab).seconds


def forecast_error(lab: Lab) -> float:
    y = levels(lab)
    fit = lab.fit((range(len(y)), y), kernel="sm(100)", train_until=len(y) - LAST_YEAR)
    return float(fit.summary["held_out"]["rmse"])


TARGETS = [
    Target(
        "tide-constituents",
        f"Of the {LARGEST} largest constituents, those that sm(64) finds in four years",
        constituents_found,
        at_least=19,
    ),
    Target("tide-time", "Seconds for sm(64) on four years, on two cores", seconds, at_most=180),
    Target("tide-forecast", "RMSE in cm of sm(100) on the last year", forecast_error, at_most=29),
]
