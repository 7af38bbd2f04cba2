"""Times Orbis through its commands, and prints the tables of docs/performance.md."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import commands
import files
import forces
import runs
from options import Options
from workloads import REPOSITORY

PARTS = {
    "forces": forces.settings,
    "shapes": forces.shapes,
    "periodic": forces.periodic,
    "direct": forces.direct,
    "sizes": forces.sizes,
    "balance": forces.balance,
    "runs": runs.whole,
    "steps": runs.steps,
    "integrators": runs.integrators,
    "memory": runs.memory,
    "commands": commands.everyday,
    "files": files.formats,
    "checkpoints": files.checkpoints,
}


def main() -> None:
    listing = "".join(f"\n  {name:13}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="all, if none is named")
    add("--inputs", type=Path, default=REPOSITORY / "build/bench", help="a folder, on the disk to measure")
    add("--rounds", type=int, default=2, help="how often each case is timed")
    add("--shrink", type=int, default=1, help="divides the numbers of bodies, for a quick try")
    add("--beside", metavar="COMMAND", help="prints its own seconds; is run in each round, for ratios")
    add("--galaxy", type=Path, help="galaxy_littleendian.dat of GADGET-2, for a second whole run")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}; choose from {', '.join(PARTS)}")
    given.inputs.mkdir(parents=True, exist_ok=True)
    for name in given.parts or PARTS:
        print(f"## {name}: {PARTS[name].__doc__}\n", flush=True)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=given.inputs) as scratch:
            PARTS[name](
                Options(given.inputs, Path(scratch), given.rounds, given.shrink, given.beside, given.galaxy)
            )
        print(f"({name} took {time.perf_counter() - start:.0f} s)\n", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
