#!/usr/bin/env python3
"""Which ranks and which code a simulated run waits for.

For each place in the program that reads the clock: the milliseconds of computing since the reading before, on
the mean rank and on the slowest, and those that the mean rank spent sending and waiting, in one step.
The run must have had --speed 1.

    bench/simulated_profile.py weak/4194304_bodies_64_ranks
"""

import argparse
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

STRETCH = np.dtype([("ended", "f8"), ("seconds", "f4"), ("place", "u4")])  # as in simulated_clock.c


def intervals(path: Path) -> NDArray[np.float64]:
    """Rows of the places, of the computing before each, and of the time that passed."""
    stretches = np.fromfile(path, STRETCH)
    readings = np.flatnonzero(stretches["place"])
    computed = np.cumsum(stretches["seconds"], dtype=float)[readings]
    passed = stretches["ended"][readings]
    return np.array([stretches["place"][readings][1:], np.diff(computed), np.diff(passed)])


def line_of(program: Path, place: float) -> str:
    command = ["addr2line", "-i", "-s", "-e", str(program), hex(int(place) - 1)]
    lines = subprocess.check_output(command, text=True).splitlines()
    return next(line for line in lines if not line.startswith("timers.h")).split()[0]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="of one point of simulated_scaling.py")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    job = np.genfromtxt(options.folder / "jobs.csv", delimiter=",", names=True)
    ranks = [intervals(options.folder / "times" / str(rank)) for rank in range(int(job["ranks"]))]
    places = ranks[-1][0]
    lines = {place: line_of(options.build / "simulated/orbis.so", place) for place in dict.fromkeys(places)}
    # Only the first rank shows progress, and the measured span ends with the last substep.
    ranks = [rank[:, np.isin(rank[0], places)] for rank in ranks]
    ends = np.flatnonzero([lines[place].startswith("leapfrog.c") for place in places])
    span = slice(ends[-1 - int(job["substeps"])] + 1, ends[-1] + 1)
    places, computing, passing = np.array([rank[:, span] for rank in ranks]).transpose(1, 0, 2)
    computing, passing = (1e3 / job["steps"] * times for times in (computing, passing))
    print(f"{'Up to':24}{'Mean':>9}{'Slowest':>9}{'Rank':>6}{'Waiting':>9}")
    # A place in a loop has a row for each turn.
    turns = Counter[float]()
    names = []
    for place in places[0]:
        turns[place] += 1
        names.append(f"{lines[place]} {turns[place]}")
        if lines[place].startswith("leapfrog.c"):
            turns.clear()
    rows = {name: np.array(names) == name for name in names} | {"All": places[0] > 0}
    for line, chosen in rows.items():
        own, passed = computing[:, chosen].sum(axis=1), passing[:, chosen].sum(axis=1)
        print(f"{line:24}{own.mean():9.3f}{own.max():9.3f}{own.argmax():6}{(passed - own).mean():9.3f}")


if __name__ == "__main__":
    main()
