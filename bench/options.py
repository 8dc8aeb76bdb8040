"""The command-line options that the benchmark scripts share."""

import argparse
import fnmatch
import sys
from pathlib import Path

from workload import ROOT


def parser(description: str | None, names: list[str], folder: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, epilog="Names: " + " ".join(names))
    add = made.add_argument
    add("names", nargs="*", default=["*"], help="what to measure; * stands for any text")
    add("--out", type=Path, default=ROOT / "out" / folder, help="the folder for the results")
    add("--build", type=Path, default=ROOT / "build", help="the folder with the programs")
    add("--python", default=sys.executable, help="the interpreter that has the peers")
    add("--time-limit", type=float, default=3600, help="seconds for the whole run")
    return made


def parse(
    parser: argparse.ArgumentParser, names: list[str], programs: list[str]
) -> argparse.Namespace:
    """The arguments, with the patterns in `names` replaced by the set of names that they match."""
    arguments = parser.parse_args()
    for pattern in arguments.names:
        if not fnmatch.filter(names, pattern):
            parser.error(f"nothing is named {pattern}; --help lists the names")
    arguments.names = {name for each in arguments.names for name in fnmatch.filter(names, each)}
    for program in programs:
        if not (arguments.build / program).is_file():
            parser.error(f"{arguments.build / program} is missing; scripts/build makes it")
    return arguments
