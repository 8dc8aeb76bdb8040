"""bochner's default search against the customary GPyTorch recipe, on the same numbers."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from programs import Reply
from studies.lab import Fit, Lab
from targets import Target

SEEDS = range(10)
RESTARTS, STEPS = 5, 1000
NEAR_NATS = 3
FILES = {"airline": "series/airline.csv", "co2": "series/mauna_loa_monthly.csv"}


@dataclass(frozen=True)
class Task:
    series: str
    points: int
    composite: bool = False

    @property
    def name(self) -> str:
        return f"{self.series}-{self.points}{'-composite' if self.composite else ''}"


@cache
def training_values(lab: Lab, task: Task) -> list[float]:
    """The recipe needs every month, so gaps are filled for both sides."""
    _, cells = lab.columns(FILES[task.series]).values()
    filled = lab.ask("gap_filler", y=[float(cell) if cell else None for cell in cells])
    return list(filled["y"][: task.points])


@cache
def ours(lab: Lab, task: Task) -> list[Fit]:
    columns = (range(task.points), training_values(lab, task))
    kernel = "sm(10)+poly(2)+rbf" if task.composite else "sm(10)"
    fits = [lab.fit(columns, threads=1, kernel=kernel, seed=seed) for seed in SEEDS]
    nlls, times = [fit.nll for fit in fits], [fit.seconds for fit in fits]
    row = {"Series": task.name, "Best nll": min(nlls), "Median nll": statistics.median(nlls)}
    row |= {"Worst nll": max(nlls), "Median seconds": statistics.median(times)}
    lab.record("bochner on ten seeds", row | {"Most seconds": max(times)})
    return fits


@cache
def theirs(lab: Lab, task: Task) -> Reply:
    y = training_values(lab, task)
    reply = lab.ask(
        "gpytorch_recipe", y=y, composite=task.composite, restarts=RESTARTS, steps=STEPS
    )
    row = {"Series": task.name, "nll": reply["nll"], "Seconds": reply["seconds"]}
    lab.record("The GPyTorch recipe", row)
    return reply


def targets_of(task: Task) -> Iterator[Target[Lab]]:
    def near_best(lab: Lab) -> float:
        nlls = [fit.nll for fit in ours(lab, task)]
        return sum(nll <= min(nlls) + NEAR_NATS for nll in nlls)

    def lead(lab: Lab) -> float:
        return -max(fit.nll for fit in ours(lab, task)) + float(theirs(lab, task)["nll"])

    def speed_up(lab: Lab) -> float:
        return float(theirs(lab, task)["seconds"]) / max(fit.seconds for fit in ours(lab, task))

    name = f"recipe-{task.name}"
    yield Target(f"{name}-seeds", f"Seeds of 10 within {NEAR_NATS} nats of the best", near_best, 8)
    yield Target(f"{name}-nll", "Nats by which the worst seed beats the recipe", lead, 0)
    if task.series == "co2":
        yield Target(f"{name}-speed", "The recipe's time over the slowest seed's", speed_up, 200)


TASKS = [
    Task("airline", 96),
    Task("airline", 96, composite=True),
    Task("co2", 200),
    Task("co2", 322),
    Task("co2", 322, composite=True),
]
TARGETS = [target for task in TASKS for target in targets_of(task)]
