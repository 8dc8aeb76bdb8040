"""The full search against plain random restarts, on the series of Lloyd et al. (2014)."""

from functools import partial

from measure import NotMeasuredError
from studies import plot
from studies.lab import Lab
from targets import Target

FILES = {
    "airline": "01-airline",
    "radio": "08-radio",
    "unemployment": "11-unemployment",
    "gas": "09-gas-production",
    "mauna": "03-mauna",
    "temperature": "05-temperature",
    "internet": "06-internet",
}
BUDGET = 6000
# A search may overrun its budget by a round, so the full one is asked for less than its tenth.
BUDGETS = {"random": (600, 1500, BUDGET), "full": (150, 300, 540, 1500)}
LABELS = {"random": "Random restarts", "full": "Full search"}
TABLE = "Random restarts and the full search"


def lead(series: str, lab: Lab) -> float:
    columns = list(lab.columns(f"benchmarks/lloyd/{FILES[series]}.csv").values())
    reached: dict[str, list[plot.Point]] = {search: [] for search in BUDGETS}
    for search, budgets in BUDGETS.items():
        for budget in budgets:
            # Random restarts must never run out of starts before the budget is spent.
            starts = {"restarts": budget} if search == "random" else {}
            fit = lab.fit(columns, kernel="sm(10)", search=search, evaluations=budget, **starts)
            reached[search].append((fit.evaluations, fit.nll))
            row = {"Series": series, "Search": LABELS[search], "Budget": budget}
            lab.record(TABLE, row | {"Evaluations": fit.evaluations, "nll": fit.nll})
    draw(lab)
    within = [nll for spent, nll in reached["full"] if spent <= BUDGET / 10]
    if not within:
        raise NotMeasuredError("every full search overran a tenth of the budget")
    # Random restarts are given their luckiest run, and the full search is not.
    return min(nll for _, nll in reached["random"]) - within[-1]


def draw(lab: Lab) -> None:
    panels: dict[str, plot.Curves] = {}
    for row in lab.tables[TABLE]:
        curve = panels.setdefault(row["Series"], {}).setdefault(row["Search"], [])
        curve.append((row["Evaluations"], row["nll"]))
    (lab.out / "search.svg").write_text(plot.figure(panels, "Likelihood evaluations", "Best nll"))


TARGETS = [
    Target(
        f"lloyd-{series}",
        f"Nats by which the full search in {BUDGET // 10} evaluations beats random restarts in"
        f" {BUDGET:,}",
        partial(lead, series),
        at_least=0,
    )
    for series in FILES
]
