"""Writes sines.csv and co2.csv beside this script. Needs statsmodels."""

import math
import random
from pathlib import Path

from statsmodels.datasets import co2

HERE = Path(__file__).parent


def sines() -> list[str]:
    """Three sines of frequency 1, 3 and 5, with noise of sd 0.1."""
    noise = random.Random(0)
    rows = ["x,y"]
    for n in range(1, 37):
        x = n / 14
        signal = sum(math.sin(2 * math.pi * frequency * x) for frequency in (1, 3, 5))
        rows.append(f"{x!r},{signal + noise.gauss(0, 0.1):.4f}")
    return rows


def monthly_co2() -> list[str]:
    """Each month's mean of the weekly record. A month without a reading is left out."""
    monthly = co2.load().data["co2"].resample("MS").mean().dropna()
    return ["month,co2"] + [f"{month:%Y-%m},{ppm:.2f}" for month, ppm in monthly.items()]


if __name__ == "__main__":
    for name, lines in (("sines.csv", sines()), ("co2.csv", monthly_co2())):
        (HERE / name).write_text("\n".join(lines) + "\n")
