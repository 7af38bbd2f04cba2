"""Measures linear growth on several lattices, and how far the steps change a smaller ics/cosmic_web.ini.

python3 bench/cosmology.py [--ranks 1]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from systems import UNIVERSE
from workloads import read_log, run

MATTER = 0.31
TRIALS = [
    "time.step=0.00625 time.eta=0.003",
    "time.step=0.00625 time.eta=0.003 gravity.accuracy=9e-4",
    "",
    "time.step=0.1",
    "time.eta=0.05",
    "gravity.accuracy=1e-2",
    "gravity.softening_cap=0.015",
]


def power_of(folder: str, number: int) -> list[float]:
    return read_log(Path(folder) / f"power_000{number}.csv")["power"]


def growth(a: float) -> float:
    """Heath's integral, for the example's flat universe."""
    steps = a * (np.arange(100_000) + 0.5) / 100_000
    rate = np.sqrt(MATTER / steps**3 + 1 - MATTER)
    return float(np.sqrt(MATTER / a**3 + 1 - MATTER) * a * np.mean((steps * rate) ** -3))


def growth_table(ranks: int) -> None:
    print("| Lattice | One wave across the box | Two | Three |\n|---|---|---|---|")
    keys = ["box.size=1000", "cosmology.sigma8=0.1", "ic.amplitudes=fixed", "output.redshifts=0"]
    for side in 32, 64:
        with tempfile.TemporaryDirectory() as folder:
            run(Path(folder), UNIVERSE, *keys, f"ic.lattice={side}", ranks=ranks)
            grown = np.sqrt(np.divide(power_of(folder, 1), power_of(folder, 0)))
        errors = grown[:3] * growth(0.02) / growth(1) - 1
        print(f"| {side}³ | {' | '.join(f'{error:+.2%}' for error in errors)} |", flush=True)


def steps_table(ranks: int) -> None:
    box = ["ic.lattice=32", "box.size=40", "output.redshifts=1"]
    print("\n| Keys | Mesh steps | Forces a body | Layzer-Irvine | P(k), z = 1 | P(k), z = 0 |")
    print("|---" * 6 + "|")
    spectra = []
    for keys in TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            _, log = run(Path(folder), UNIVERSE, *box, *keys.split(), ranks=ranks)
            spectra.append([power_of(folder, n) for n in (1, 2)])
        cells = [f"`{keys}`" if keys else "The defaults", f"{log['steps'][-1]:.0f}"]
        cells += [f"{log['force_evaluations'][-1]:.0f}", f"{log['energy_error'][-1]:.0e}"]
        cells += [f"{change:.2%}" for change in np.abs(np.divide(spectra[-1], spectra[0]) - 1).max(axis=1)]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1)
    ranks = parser.parse_args().ranks
    growth_table(ranks)
    steps_table(ranks)


if __name__ == "__main__":
    main()
