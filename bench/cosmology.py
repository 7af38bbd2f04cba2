"""Runs ics/cosmic_web.ini, smaller, to redshift 0 with several kinds of step, and prints how far they agree.

python3 bench/cosmology.py [--lattice 32] [--ranks 1]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from workloads import read_log, run

EXAMPLE = Path(__file__).resolve().parents[1] / "ics/cosmic_web.ini"
SPACING = 1.25  # Mpc/h
TRIALS = [
    "time.step=0.00625 time.eta=0.003",
    "time.step=0.00625 time.eta=0.003 gravity.accuracy=9e-4",
    "",
    "time.step=0.1",
    "time.eta=0.05",
    "gravity.accuracy=1e-2",
    "gravity.softening_cap=0.015",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lattice", type=int, default=32)
    parser.add_argument("--ranks", type=int, default=1)
    options = parser.parse_args()
    box = [f"ic.lattice={options.lattice}", f"box.size={SPACING * options.lattice}", "output.redshifts=1"]
    print("| Keys | Seconds | Mesh steps | Forces a body | Layzer-Irvine | P(k), z = 1 | P(k), z = 0 |")
    print("|---" * 7 + "|")
    spectra = []
    for keys in TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            seconds, log = run(Path(folder), EXAMPLE, *box, *keys.split(), ranks=options.ranks)
            spectra.append([read_log(Path(folder) / f"power_000{n}.csv")["power"] for n in (1, 2)])
        cells = [f"`{keys}`" if keys else "The defaults", f"{seconds:.0f}", f"{log['steps'][-1]:.0f}"]
        cells += [f"{log['force_evaluations'][-1]:.0f}", f"{log['energy_error'][-1]:.0e}"]
        cells += [f"{change:.2%}" for change in np.abs(np.divide(spectra[-1], spectra[0]) - 1).max(axis=1)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
