#!/usr/bin/env python3
"""Measures the accuracy of bochner's forecasts, through the command and with its default options.

A study whose data are not given is skipped. A missed target is reported, but is not an error.
"""

import argparse
import csv
import importlib.util
import json
import math
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

from workload import ROOT

SEASON = 12
LEVEL = 0.95
# The spectral kernel's RMSE in Lloyd et al. (2014), from their stored predictions.
LLOYD_RMSE = {
    "airline": 14.62,
    "mauna": 1.812,
    "temperature": 2.827,
    "internet": 17450,
    "radio": 0.641,
    "gas-production": 4894,
    "unemployment": 442.2,
}


@dataclass
class Command:
    """Runs bochner in a scratch folder."""

    program: Path
    options: list[str]
    folder: Path

    def run(self, *arguments: object) -> str:
        line = [str(word) for word in (self.program, *arguments, *self.options)]
        return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout

    def fit(self, *arguments: object) -> Any:
        self.run("fit", *arguments, "--out", self.folder)
        return json.loads((self.folder / "summary.json").read_text())

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
        path = self.folder / "data.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path


def read_rows(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file))[1:]


def verdict(claim: str, met: bool) -> None:
    print(f"  {'met   ' if met else 'MISSED'} {claim}")


@dataclass
class Band:
    point: float
    lower: float
    upper: float


def m3_scores(train: list[float], test: list[float], bands: list[Band]) -> tuple[float, ...]:
    """MASE, MSIS and coverage, as in the M4 competition."""
    scale = fmean(abs(a - b) for a, b in zip(train[SEASON:], train, strict=False))
    pairs = list(zip(test, bands, strict=True))
    misses = [max(band.lower - y, y - band.upper, 0) for y, band in pairs]
    width = fmean(band.upper - band.lower for band in bands)
    return (
        fmean(abs(y - band.point) for y, band in pairs) / scale,
        (width + 2 / (1 - LEVEL) * fmean(misses)) / scale,
        fmean(miss == 0 for miss in misses),
    )


def auto_ets(series: dict[str, list[float]], horizon: int) -> tuple[dict[str, list[Band]], float]:
    """statsforecast's forecasts, and their CPU time once it is warm."""
    numpy = importlib.import_module("numpy")
    model = importlib.import_module("statsforecast.models").AutoETS(season_length=SEASON)

    def forecast(y: list[float]) -> list[Band]:
        result = model.forecast(numpy.array(y), h=horizon, level=[95])
        return list(map(Band, result["mean"], result["lo-95"], result["hi-95"]))

    forecast(next(iter(series.values())))
    start = time.process_time()
    return {name: forecast(y) for name, y in series.items()}, time.process_time() - start


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def m3(command: Command, arguments: argparse.Namespace) -> None:
    parts: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, _, y, split in read_rows(arguments.m3):
        parts[split][name].append(float(y))
    part, count = (int(number) for number in arguments.part.split("/"))
    train = dict(list(parts["train"].items())[part - 1 :: count])
    horizon = len(next(iter(parts["test"].values())))
    rows = ((name, t, y) for name, values in train.items() for t, y in enumerate(values))
    data = command.table(["id", "t", "y"], rows)

    before = children_seconds()
    command.fit(data, "--group", "id", "--season", SEASON, "--horizon", horizon)
    seconds = children_seconds() - before
    medians: dict[str, list[Band]] = defaultdict(list)
    means: dict[str, list[Band]] = defaultdict(list)
    for name, _, mean, median, _, lower, upper in read_rows(command.folder / "forecast.csv"):
        medians[name].append(Band(float(median), float(lower), float(upper)))
        means[name].append(Band(float(mean), float(lower), float(upper)))

    def show(method: str, bands: dict[str, list[Band]], cpu: float) -> tuple[float, ...]:
        scores = [m3_scores(y, parts["test"][name], bands[name]) for name, y in train.items()]
        mase, msis, coverage = map(fmean, zip(*scores, strict=True))
        print(f"  {method:<16}{mase:8.4f}{msis:8.3f}{coverage:10.1%}{cpu:8.1f}")
        return mase, msis, cpu, coverage

    print(f"  {f'{len(train)} series':<16}{'MASE':>8}{'MSIS':>8}{'coverage':>10}{'CPU s':>8}")
    show("bochner, mean", means, seconds)
    ours = show("bochner, median", medians, seconds)
    if not arguments.no_peer and importlib.util.find_spec("statsforecast"):
        peer = show("AutoETS", *auto_ets(train, horizon))
        for i, (score, most) in enumerate([("MASE", 0.92), ("MSIS", 0.85), ("CPU time", 2)]):
            ratio = ours[i] / peer[i]
            verdict(f"{score} {ratio:.3f} times AutoETS's; at most {most}", ratio <= most)
    verdict("coverage from 93 to 97%", 0.93 <= ours[3] <= 0.97)


def lloyd(command: Command, arguments: argparse.Namespace) -> None:
    ratios, coverages = [], []
    for name, published in LLOYD_RMSE.items():
        (path,) = arguments.lloyd.glob(f"*{name}.csv")
        x = [float(row[0]) for row in read_rows(path)]
        scores = command.fit(path, "--train-until", min(x) + 0.9 * (max(x) - min(x)))["held_out"]
        ratios.append(scores["rmse"] / published)
        coverages.append(scores["coverage"])
        print(
            f"  {name:<16}RMSE {scores['rmse']:<10.4g}{ratios[-1]:.2f} times the published, "
            f"coverage {coverages[-1]:.0%}"
        )
    ratio, coverage = geometric_mean(ratios), fmean(coverages)
    verdict(f"geometric mean ratio {ratio:.3f}; at most 0.88", ratio <= 0.88)
    verdict(f"mean coverage {coverage:.1%}; at least 88%", coverage >= 0.88)


def demand(command: Command, arguments: argparse.Namespace) -> None:
    for path in arguments.demand:
        periods = [each["period"] for each in command.fit(path)["components"] if each["period"]]
        for days in (1, 7):
            found = any(math.isclose(period, days, rel_tol=0.01) for period in periods)
            verdict(f"{path.stem}: a component has the {days}-day period", found)
        test = json.loads(command.run("backtest", path, "--horizon", 7 * 48, "--json"))
        ours, naive = test["model"], test["seasonal_naive"]
        verdict(
            f"{path.stem}: week-ahead MASE {ours['mase']:.3f} and RMSE {ours['rmse']:.0f}, against "
            f"{naive['mase']:.3f} and {naive['rmse']:.0f}; coverage {ours['coverage']:.0%}",
            ours["mase"] < naive["mase"] and ours["rmse"] < naive["rmse"],
        )


def classic(command: Command, path: Path, train: int, test: int, published: float) -> None:
    """An experiment of Wilson and Adams (2013), on the first rows of a monthly table."""
    rows = read_rows(path)[: train + test]
    data = command.table(["month", "y"], rows)
    for inference in ("ensemble", "ml"):
        summary = command.fit(data, "--train-until", rows[train][0], "--inference", inference)
        scores = summary["held_out"]
        print(
            f"  {inference:<10}MSE {scores['mse']:<10.5g}(published {published}), "
            f"coverage {scores['coverage']:.0%}"
        )


STUDIES: dict[str, Callable[[Command, argparse.Namespace], None]] = {
    "m3": m3,
    "lloyd": lloyd,
    "demand": demand,
    "airline": lambda command, arguments: classic(command, arguments.airline, 96, 48, 460),
    "co2": lambda command, arguments: classic(command, arguments.co2, 200, 301, 9.5),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="of " + ", ".join(STUDIES))
    add("--m3", type=Path, help="monthly series, in columns id, t, y and split (train or test)")
    add("--lloyd", type=Path, help="a folder of x,y tables: " + ", ".join(LLOYD_RMSE))
    add("--demand", type=Path, action="append", help="a half-hourly table with dates; repeatable")
    add("--airline", type=Path, help="the 144 months of airline passengers")
    add("--co2", type=Path, help="monthly CO2 from March 1958, with a row for every month")
    add("--part", default="1/1", help="I/N takes every Nth series of m3, from the Ith")
    add("--no-peer", action="store_true", help="leave statsforecast out even if it is installed")
    add("--options", default="", help="for every run of bochner, like --options='--threads 1'")
    add("--build", type=Path, default=ROOT / "build", help="the folder with the programs")
    arguments = parser.parse_args()
    given = [name for name in STUDIES if getattr(arguments, name)]
    for name in arguments.names:
        if name not in given:
            parser.error(f"{name} needs --{name}" if name in STUDIES else f"no study is {name}")
    arguments.names = arguments.names or given
    if not arguments.names:
        parser.error("give the data of at least one study")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        command = Command(arguments.build / "bochner", shlex.split(arguments.options), Path(folder))
        for name in arguments.names:
            print(name, flush=True)
            try:
                STUDIES[name](command, arguments)
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
