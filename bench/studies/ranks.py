"""What MPI ranks gain and exchange, and what a checkpoint costs to resume."""

import json
import math
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import NotMeasuredError
from studies.lab import Lab, processor_seconds
from targets import Target
from workload import ROOT

SERIES, MONTHS = 3000, 120
POINTS, RESTARTS = 2048, 1024


def seconds_used(pid: int) -> float:
    """The processor time of a running process."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Traffic:
    exchanges: int
    bytes: int
    largest: int


@dataclass(frozen=True)
class Job:
    lab: Lab
    out: Path
    command: list[str | Path]

    def run(self, ranks: int = 1) -> tuple[float, Traffic | None]:
        command = self.command
        if ranks > 1:
            counter = self.lab.build.resolve() / "libbochner_count_messages.so"
            if not counter.exists():
                raise NotMeasuredError("the build has no MPI")
            launcher: list[str | Path] = [ROOT / "scripts/mpirun-here", "-n", str(ranks)]
            command = [*launcher, "env", f"LD_PRELOAD={counter}", *command, "--mpi"]
        seconds, output = self.lab.time(command, ranks)
        return seconds, Traffic(**json.loads(output.splitlines()[-1])) if ranks > 1 else None

    def stop_after(self, seconds: float | None) -> tuple[float, int]:
        """Sends SIGTERM after so much processor time or, for None, once the fit resumes.

        Returns the processor time of the whole run, and the evaluations so far.
        """
        before = processor_seconds()
        streams: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(self.command, **streams) as process:
            if seconds is None and process.stderr:
                process.stderr.readline()
            time.sleep(0.01)
            while process.poll() is None and seconds_used(process.pid) < (seconds or 0):
                time.sleep(0.05)
            process.terminate()
            process.communicate()
        if process.returncode != 0 or self.search()["ending"] != "interrupted":
            raise NotMeasuredError("the fit did not end on the signal")
        return processor_seconds() - before, int(self.search()["evaluations"])

    def search(self) -> dict[str, str]:
        found: dict[str, str] = json.loads((self.out / "summary.json").read_text())["search"]
        return found


@contextmanager
def job(lab: Lab, series: int, points: int, *options: str) -> Iterator[Job]:
    """Two seasons of random strength on a random walk, with noise."""
    draw = random.Random(0)
    rows = ["id,t,y"]
    for name in range(series):
        level, first, second = 50.0, draw.uniform(0, 4), draw.uniform(0, 2)
        for t in range(points):
            level += draw.gauss(0.05, 0.3)
            cycles = first * math.sin(math.tau * t / 12) + second * math.sin(math.tau * t / 31)
            rows.append(f"{name},{t},{level + cycles + draw.gauss(0, 1):.4f}")
    with tempfile.TemporaryDirectory() as directory:
        data, out = Path(directory, "data.csv"), Path(directory, "out")
        data.write_text("\n".join(rows) + "\n")
        command: list[str | Path] = [lab.build / "bochner", "fit", data, "--x", "t", "--y", "y"]
        yield Job(lab, out, [*command, "--device", "cpu", "--threads", "1", "--out", out, *options])


def record(lab: Lab, name: str, traffic: Traffic | None, **more: object) -> None:
    assert traffic
    row = {"Job": name, "Exchanges": traffic.exchanges, "Bytes": traffic.bytes}
    lab.record(f"Two ranks: {name}", row | {"Largest": traffic.largest} | more)


def two_ranks(lab: Lab) -> float:
    with job(lab, SERIES, MONTHS, "--group", "id", "--season", "12") as many:
        before = processor_seconds()
        one, _ = many.run()
        work = processor_seconds() - before
        files = (many.out / "model.json").read_bytes()
        two, counted = many.run(2)
        if files != (many.out / "model.json").read_bytes():
            raise NotMeasuredError("two ranks gave other models than one")
    times = {"One rank, s": one, "Two, s": two, "Processor time of one, s": work}
    record(lab, f"{SERIES} series", counted, **times)
    return one / two


def resumed_share(lab: Lab) -> float:
    options = ("--inference", "ml", "--restarts", str(RESTARTS), "--horizon", "1")
    with job(lab, 1, POINTS, *options) as search:
        before = processor_seconds()
        _, counted = search.run(2)
        both = processor_seconds() - before
        evaluations = int(search.search()["evaluations"])
        working, done = search.stop_after(0.7 * both)
        # The signal takes effect once the snapshot has been loaded.
        resuming, regained = search.stop_after(None)
    if regained < done:
        raise NotMeasuredError("the resumed fit fell short of where it had stopped")
    measured = {"Evaluations": evaluations, "Stopped after": done, "Working, s": working}
    record(lab, "one series", counted, **measured, **{"Resuming, s": resuming})
    return resuming / working


TARGETS = [
    Target("two-ranks", f"Speed-up from two ranks, {SERIES} series", two_ranks, at_least=1.7),
    Target(
        "resume",
        "Time to resume a search, over the time that it had run",
        resumed_share,
        at_most=0.25,
    ),
]
