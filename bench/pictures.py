"""Times, on one core, a 1080p frame of two disc galaxies, and the measurements of a run.

Usage: python3 bench/pictures.py [--bodies N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from workloads import orbis

REPOSITORY = Path(__file__).resolve().parents[1]
REPEATS = 5


def seconds_of(*words: str | Path) -> float:
    start = time.perf_counter()
    orbis(*words)
    return time.perf_counter() - start


def time_frame(bodies: float, folder: Path) -> None:
    """Starting MPI, reading the snapshot and writing the PNG all count."""
    sizes = [f"galaxy.{name}.bodies={bodies // 2}" for name in ("ngc4038", "ngc4039")]
    seconds_of("ic", REPOSITORY / "ics/antennae.ini", *sizes, "-o", folder / "ic.hdf5")
    for caption, words in ("stars", []), ("stars and halos", ["render.types=1,2,3"]):
        best = min(seconds_of("render", folder / "ic.hdf5", *words) for _ in range(REPEATS))
        print(f"orbis render, {bodies:.3g} bodies, {caption}: {best:.2f} s")


def time_measurements(bodies: float, folder: Path) -> None:
    """The phase also holds the sums for diagnostics.csv."""
    sizes = [f"galaxy.{name}.bodies={bodies // 2}" for name in ("blue", "gold")]
    seconds_of("run", REPOSITORY / "ics/demo.ini", *sizes, "time.max_steps=9", f"output.dir={folder}")
    steps = np.genfromtxt(folder / "timing.csv", delimiter=",", names=True)[1:-1]
    whole = min(sum(row) - row["time"] for row in steps)
    own = steps["diagnostics"].min()
    print(
        f"measurements, {bodies:.3g} bodies: {own / bodies * 1e9:.0f} ns a body, {own / whole:.1%} of a step"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=float, default=1e7)
    with tempfile.TemporaryDirectory() as folder:
        time_frame(parser.parse_args().bodies, Path(folder))
        for bodies in 2e4, 5e5:
            time_measurements(bodies, Path(folder) / str(bodies))


if __name__ == "__main__":
    main()
