"""Times whole runs with individual steps, and gives what they conserved.

python3 bench/runs.py [--collision FILE] [--galaxy galaxy_littleendian.dat]

The galaxy is GADGET-2's example of two colliding discs, and is left out unless given.
"""

import argparse
import math
import tempfile
from pathlib import Path

from workloads import Log, collision, read_log, run

BLACK_HOLE = [
    "units.system=nbody",
    "galaxy.a.model=hernquist",
    f"galaxy.a.bodies={2**20 - 1}",
    "galaxy.hole.bodies=1",
    "galaxy.hole.mass=0.01",
    "galaxy.hole.type=5",
    "gravity.softening=0.002",
    "time.end=1",
]
LONGEST_STEP, STRIDES = 0.0625, 4


def largest_change(log: Log, name: str) -> float:
    vectors = list(zip(*(log[f"{name}_{axis}"] for axis in "xyz"), strict=True))
    return max(math.dist(vector, vectors[0]) for vector in vectors)


def whole_run(name: str, folder: Path, *words: object) -> None:
    seconds, log = run(folder / name, *words)
    spin = math.hypot(*(log[f"angular_momentum_{axis}"][0] for axis in "xyz"))
    print(
        f"{name}: {seconds:.2f} s, {log['force_evaluations'][-1]:.0f} forces a body, "
        f"|dE/E| {max(map(abs, log['energy_error'])):.1e}, "
        f"|dL/L| {largest_change(log, 'angular_momentum') / spin:.1e}, "
        f"centre of mass moved {largest_change(log, 'centre'):.1e}"
    )


def stride_seconds(folder: Path, *words: object, ranks: int = 1) -> tuple[float, Log]:
    """The quickest stride, without its output."""
    _, log = run(folder, *BLACK_HOLE, f"time.max_steps={STRIDES}", *words, ranks=ranks)
    phases = [
        column for name, column in read_log(folder / "timing.csv").items() if name not in ("time", "output")
    ]
    return min(map(sum, list(zip(*phases, strict=True))[1:])), log


def black_hole(folder: Path) -> None:
    """The ideal stride costs a shared step's time for each force that a body's own step implies."""
    one, log = stride_seconds(folder / "one", f"time.step={LONGEST_STEP}")
    two, _ = stride_seconds(folder / "two", f"time.step={LONGEST_STEP}", ranks=2)
    shortest = min(log["step_size"][1:])
    shared, _ = stride_seconds(folder / "shared", f"time.step={shortest}", "time.adaptive=no")
    forces = (log["force_evaluations"][-1] - 1) / STRIDES
    print(
        f"black hole: {one:.2f} s a stride, {forces:.2f} forces a body, shared step {shared:.3f} s; "
        f"gain {shared * LONGEST_STEP / shortest / one:.0f}, {forces * shared / one:.0%} of the ideal; "
        f"efficiency on two ranks {one / two / 2:.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--collision", type=Path)
    parser.add_argument("--galaxy", type=Path)
    arguments = parser.parse_args()
    bodies = (
        ["units.system=nbody", f"input.file={arguments.collision}"]
        if arguments.collision
        else collision(65536)
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        whole_run("collision", folder, *bodies, "gravity.softening=0.02", "time.step=0.15625", "time.end=10")
        if arguments.galaxy:
            physics = ["units.system=galactic", "gravity.softening=1,1,0.4", "gravity.accuracy=5e-3"]
            steps = ["time.eta=0.025", "time.step=0.01", "time.end=1"]
            whole_run("galaxy", folder, f"input.file={arguments.galaxy}", *physics, *steps)
        black_hole(folder)


if __name__ == "__main__":
    main()
