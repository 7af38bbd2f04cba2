"""Runs each galaxy model alone for ten crossing times, and prints how far it strays, as a Markdown table.

Usage: python3 bench/equilibrium.py [--bodies N] [--ranks P] [MODEL ...]
Exits with 1 if a Lagrangian radius changes by 3%, or a disc's scale length or height by 10%.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from workloads import orbis

MODELS = {
    "plummer": "model=plummer",
    "hernquist": "model=hernquist",
    "nfw": "model=nfw concentration=10",
    "king3": "model=king w0=3",
    "king9": "model=king w0=9",
    "disc": "model=disc",
    "disc_bulge": "model=disc halo=nfw bulge_mass=0.01 black_hole_mass=2e-5",
}


def disc_shape(snapshot: Path) -> list[float]:
    """The scale length and height of the exponential and sech^2 profiles with the disc's medians."""
    with h5py.File(snapshot) as file:
        x, v = file["PartType2/Coordinates"][...], file["PartType2/Velocities"][...]
    x -= np.median(x, axis=0)
    spin = np.cross(x, v).sum(axis=0)
    z = x @ spin / np.linalg.norm(spin)
    return [np.median(np.sqrt((x * x).sum(axis=1) - z * z)) / 1.678, np.median(np.abs(z)) / np.arctanh(0.5)]


def changes(model: str, bodies: str, ranks: int, folder: Path) -> list[float]:
    """The largest relative change of each radius at any step, and then of a disc's shape."""
    words = [
        "units.system=nbody",
        *(f"galaxy.g.{key}" for key in [*MODELS[model].split(), f"bodies={bodies}"]),
    ]
    said = orbis("ic", *words, "-o", folder / "ic.hdf5", messages=True)
    crossing = float(re.findall(r"^g(?:, disc)?: .*crossing time (\S+)", said, re.MULTILINE)[0])
    words += [f"time.end={10 * crossing}", f"output.interval={crossing}", f"output.dir={folder}"]
    orbis("run", *words, ranks=ranks, threads=max(1, len(os.sched_getaffinity(0)) // ranks))
    log = np.genfromtxt(folder / "galaxies.csv", delimiter=",", names=True)
    series = [log[name] for name in ("g_r10", "g_r50", "g_r90")]
    if model.startswith("disc"):
        series += list(np.transpose([disc_shape(path) for path in sorted(folder.glob("snapshot_*.hdf5"))]))
    return [float(max(values / values[0] - 1, key=abs)) for values in series]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--bodies", default="1e5")
    parser.add_argument("--ranks", type=int, default=1)
    options = parser.parse_args()
    print("| Model | r10 | r50 | r90 | Scale length | Scale height |\n|---|---|---|---|---|---|")
    held = True
    for model in options.models:
        with tempfile.TemporaryDirectory() as folder:
            found = changes(model, options.bodies, options.ranks, Path(folder))
        cells = [f"{change:+.1%}" for change in found] + [""] * (5 - len(found))
        print(f"| `{MODELS[model]}` | {' | '.join(cells)} |", flush=True)
        held &= all(abs(change) < (0.03 if place < 3 else 0.1) for place, change in enumerate(found))
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
