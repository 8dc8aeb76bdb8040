"""The seeded data and sm(Q) parameters that every side of a comparison is given."""

import csv
import math
import random
import statistics
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parent.parent
SM_FIELDS = ("weight", "frequency", "bandwidth")
DISTINCT_SETS = 8


@dataclass(frozen=True)
class Workload:
    """A series whose x is about one unit apart, and a kernel size."""

    shape: Literal["uneven", "grid", "co2", "file"]
    points: int
    components: int = 10
    gaps: int = 0
    file: Path | None = None

    def describe(self) -> str:
        name = self.file.name if self.file else self.shape
        return f"{name}, {self.gaps} gaps" if self.gaps else name


def co2_before_1985() -> tuple[list[float], list[float]]:
    """The CO2 example's training data, with x in months."""
    rows = [row for row in _rows(ROOT / "examples/co2.csv") if row[0] < "1985"]
    return [12.0 * int(row[0][:4]) + int(row[0][5:7]) for row in rows], [float(r[1]) for r in rows]


def column_of(file: Path) -> tuple[list[float], list[float]]:
    """A table's second column, standardised, with one step of x a row. Blanks are gaps."""
    known = {float(i): float(row[1]) for i, row in enumerate(_rows(file)) if row[1].strip()}
    mean, spread = statistics.fmean(known.values()), statistics.pstdev(known.values())
    return list(known), [(value - mean) / spread for value in known.values()]


def _rows(file: Path) -> list[list[str]]:
    lines = [line for line in file.read_text().splitlines() if line and not line.startswith("#")]
    return list(csv.reader(lines))[1:]


def _three_tones(workload: Workload) -> tuple[list[float], list[float]]:
    draw = random.Random(1)
    if workload.shape == "uneven":
        x = sorted(draw.uniform(0, workload.points) for _ in range(workload.points))
    else:
        length = workload.points + workload.gaps
        missing = set(draw.sample(range(1, length - 1), workload.gaps))
        x = [float(i) for i in range(length) if i not in missing]
    return x, [
        math.sin(0.21 * t) + 0.7 * math.sin(0.83 * t) + 0.5 * math.sin(1.9 * t) + draw.gauss(0, 0.3)
        for t in x
    ]


@lru_cache(maxsize=2)
def series(workload: Workload) -> tuple[list[float], list[float]]:
    if workload.shape == "co2":
        x, y = co2_before_1985()
    else:
        x, y = column_of(workload.file) if workload.file else _three_tones(workload)
    return x[: workload.points], y[: workload.points]


def parameter_sets(workload: Workload) -> list[list[float]]:
    """Mean, noise variance, then Q weights, Q frequencies and Q bandwidths.

    Lengthscales lie between a twentieth of the span and all of it. Shorter ones would flatter
    bochner, which skips what has decayed, and slow the peers with subnormal numbers.
    """
    draw = random.Random(2)
    count = workload.components
    return [
        [0.05, 0.1]
        + [draw.uniform(0.5, 1.5) / count for _ in range(count)]
        + [draw.uniform(0, 0.5) for _ in range(count)]
        + [20 ** draw.random() / (2 * math.pi * workload.points) for _ in range(count)]
        for _ in range(DISTINCT_SETS)
    ]
