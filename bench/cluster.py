#!/usr/bin/env python3
"""Measures MPI ranks and checkpoints on this machine.

It needs a build with MPI. Exits with 1 if a chosen target could not be measured.
"""

import sys

import search
from studies import ranks

METHOD = (
    "Every time is that of a whole run of `bochner fit` on the CPU, MPI's start included, with one"
    " thread a rank. The projections are calculated from assumed speeds: nothing ran on a GPU."
)

if __name__ == "__main__":
    sys.exit(search.run(__doc__, "cluster", ranks.TARGETS, METHOD))
