"""Times one force evaluation in a periodic box, tree build and mesh included, and measures a run's memory.

python3 bench/mesh.py [--inputs DIR] [--beside COMMAND] [--rounds 3] [speed] [memory]

DIR may hold your own web.hdf5: a unit box with G = 1, which takes the place of a lattice displaced to z = 0.
COMMAND is another program that prints its own seconds; it is timed in every round.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from workloads import Case, orbis, peak_memory, timed_rounds

UNIVERSE = Path(__file__).resolve().parents[1] / "ics/cosmic_web.ini"
COMOVING = ["box.periodic=yes", "cosmology.comoving=yes", "gravity.softening=0.02"]
OPEN = ("box.periodic=no", "cosmology.comoving=no")
REDSHIFTS = {"web": 0, "early": 49}


CASES = [
    Case("web"),
    Case("web", ranks=2),
    Case("web", threads=2),
    *(Case("web", (f"gravity.accuracy={accuracy}",)) for accuracy in ("1e-2", "1e-4", "1e-5")),
    *(Case("web", (f"pm.mesh={cells}",)) for cells in (64, 256)),
    Case("web", ("gravity.vectors=avx2",)),
    Case("web", OPEN),
    Case("web", (*OPEN, "pm.mesh=64")),
    Case("early"),
]


def source(inputs: Path, system: str) -> list[object]:
    """A file, and the keys that it needs."""
    own, drawn = inputs / f"{system}.hdf5", inputs / f"lattice_{system}.hdf5"
    if system == "web" and own.exists():
        return [own, "units.system=nbody", "box.periodic=yes", "gravity.softening=0.0002"]
    if not drawn.exists():
        orbis(
            "ic", UNIVERSE, "ic.lattice=100", "box.size=100", f"ic.redshift={REDSHIFTS[system]}", "-o", drawn
        )
    return [drawn, *COMOVING]


def evaluate(inputs: Path, case: Case) -> dict[str, Any]:
    words = ["forces", *source(inputs, case.system), "gravity.device=cpu", *case.words, "--repeat", 3]
    report: dict[str, Any] = json.loads(orbis(*words, ranks=case.ranks, threads=case.threads))
    return report


def speed(inputs: Path, beside: str | None, rounds: int) -> None:
    reports, others = timed_rounds(CASES, lambda case: evaluate(inputs, case), beside, rounds)
    print("system, settings, ranks, threads: cells a side, best seconds, those of the mesh, p99")
    for case, own in reports.items():
        best = min(own, key=lambda report: report["seconds"])
        print(
            *case,
            f": {best['mesh']} {best['seconds']:.3f} {best['phases']['mesh']:.3f} {best['error_p99']:.1e}",
        )
    if others:
        ratios = [own["seconds"] / other for other, own in zip(others, reports[CASES[0]], strict=True)]
        print(f"beside: {min(others):.3f} s; the first row takes {statistics.median(ratios):.2f} times that")


def memory(folder: Path, lattice: int = 200) -> None:
    words = [f"ic.lattice={lattice}", f"box.size={lattice}", "time.max_steps=1", "gravity.device=cpu"]
    peak = peak_memory("run", UNIVERSE, *words, f"output.dir={folder / 'run'}")
    print(f"peak memory of a run of {lattice}^3 bodies: {peak / lattice**3:.0f} bytes a body")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["speed", "memory"])
    parser.add_argument("--inputs", type=Path)
    parser.add_argument("--beside")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "speed" in arguments.parts:
            speed(arguments.inputs or Path(scratch), arguments.beside, arguments.rounds)
        if "memory" in arguments.parts:
            memory(Path(scratch))


if __name__ == "__main__":
    main()
