"""The parts that time `orbis run`."""

import math
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from options import Options
from systems import NBODY, collision, dense_disc, galaxy, lattice, system
from workloads import PROGRAM, Log, environment, peak_memory, read_log, run, table

OUTSIDE_GRAVITY = ("integrate", "diagnostics")
SHARED_STEP_METHODS = (
    "euler euler-cromer rk4 adams1 adams2 adams3 adams4 adams5 cash-karp dormand-prince verner fehlberg "
    "trapezoid lobatto gauss-legendre"
)


def fresh_run(options: Options, *words: object, ranks: int = 1, threads: int = 1) -> tuple[float, Log, Log]:
    """Its seconds, its diagnostics and its phases."""
    folder = options.scratch / "run"
    shutil.rmtree(folder, ignore_errors=True)
    seconds, log = run(folder, *words, "gravity.device=cpu", ranks=ranks, threads=threads)
    return seconds, log, read_log(folder / "timing.csv")


def step_seconds(timing: Log, *phases: str) -> list[float]:
    """Of each step, in these phases or else in all but output."""
    phases = phases or tuple(name for name in timing if name not in ("time", "output"))
    return [sum(row) for row in zip(*(timing[name][1:] for name in phases), strict=True)]


def share_of(timing: Log, *phases: str) -> str:
    """The least of any step, which other work on the machine has disturbed least."""
    return f"{min(step_seconds(timing, *phases)) / min(step_seconds(timing)):.1%}"


def spin_error(log: Log) -> float:
    spins = list(zip(*(log[f"angular_momentum_{axis}"] for axis in "xyz"), strict=True))
    return max(math.dist(spin, spins[0]) for spin in spins) / math.hypot(*spins[0])


def whole(options: Options) -> None:
    """Whole runs with individual steps, from start to exit"""
    spheres = system("collision", options.scaled(65536)).file(options.inputs)
    meeting = f"{NBODY} input.file={spheres} gravity.softening=0.02 time.step=0.15625 time.end=10"
    cases = [("Collision", meeting, 1, 1), ("Two ranks", meeting, 2, 1), ("Two threads", meeting, 1, 2)]
    cases.append(("Accuracy 5e-3", f"{meeting} gravity.accuracy=5e-3", 1, 1))
    if options.galaxy:
        physics = "units.system=galactic gravity.softening=1,1,0.4 gravity.accuracy=5e-3"
        steps = "time.eta=0.025 time.step=0.01 time.end=1"
        cases.append(("Two discs", f"input.file={options.galaxy} {physics} {steps}", 1, 1))

    def row(label: str, keys: str, ranks: int, threads: int) -> Iterator[object]:
        others, trials = [], []
        for _ in range(options.rounds):
            others += options.time_beside()
            trials.append(fresh_run(options, *keys.split(), ranks=ranks, threads=threads))
        seconds, log, _ = min(trials, key=lambda trial: trial[0])
        yield from (label, seconds, *([seconds / min(others)] if others else []))
        yield from (round(log["force_evaluations"][-1]), max(map(abs, log["energy_error"])), spin_error(log))

    heads = ["Run", "Seconds", *(["Over the other's"] if options.beside else []), "Forces a body"]
    table([*heads, r"Largest \|dE/E\|", r"\|dL/L\|"], (row(*case) for case in cases))


def black_hole(options: Options) -> Iterator[list[object]]:
    """The ideal costs a shared step's time for each force that a body's own step implies."""
    longest, count = 0.0625, 3
    halo = galaxy("a", model="hernquist", bodies=options.scaled(2**20) - 1)
    keys = [NBODY, *halo, *galaxy("hole", bodies=1, mass=0.01, type=5), "gravity.softening=0.002"]
    keys += ["time.end=1", f"time.max_steps={count}", "output.snapshots=no", "checkpoint.final=no"]
    _, log, timing = fresh_run(options, *keys, f"time.step={longest}")
    one, shortest = min(step_seconds(timing)), min(log["step_size"][1:])
    forces = (log["force_evaluations"][-1] - 1) / count
    yield [f"A longest step of {longest}, with {forces:.1f} forces a body", f"{one:.2f} s"]
    shared = min(step_seconds(fresh_run(options, *keys, f"time.step={shortest}", "time.adaptive=no")[2]))
    gain = f"{shared * longest / shortest / one:.0f} times, which is {forces * shared / one:.0%}"
    yield ["Gain over sharing the shortest step", f"{gain} of what the count of forces allows"]
    two = min(step_seconds(fresh_run(options, *keys, f"time.step={longest}", ranks=2)[2]))
    yield ["Efficiency on two ranks", f"{one / two / 2:.0%}"]


def steps(options: Options) -> None:
    """What a step spends outside gravity, and what individual steps gain"""

    def row(bodies: int) -> list[object]:
        keys = [*collision(bodies), "time.step=0.001", "time.end=0.006", "output.snapshots=no"]
        timing = fresh_run(options, *keys, "checkpoint.final=no")[2]
        shares = [share_of(timing, phase) for phase in OUTSIDE_GRAVITY]
        return [bodies, min(step_seconds(timing)), *shares]

    heads = ["Bodies", "Seconds a full step", "Choosing steps, kicks and drift", "Diagnostics and galaxies"]
    table(heads, (row(options.scaled(bodies)) for bodies in (2e4, 2**20)))
    table(["Around a black hole", ""], black_hole(options))
    cusp = system("cusp", options.scaled(2**20)).file(options.inputs)
    subprocess.run([Path(PROGRAM).parent / "bench/substep", cusp, "0.002"], env=environment(), check=True)
    print()


def integrators(options: Options) -> None:
    """Each integrator: on 65,536 bodies with a tree, and on three with the direct sum"""
    many = [*collision(options.scaled(65536)), "gravity.softening=0.02", "time.step=0.02", "time.end=0.16"]
    few = [*collision(3), "gravity.softening=0.1", "time.step=0.001", "time.end=3"]
    few += ["output.diagnostics_interval=0.1"]
    common = ["time.adaptive=no", "measure.galaxies=no", "output.snapshots=no", "checkpoint.final=no"]

    def microseconds(*keys: str) -> float:
        return min(step_seconds(fresh_run(options, *few, *common, *keys)[2])) * 1e4

    def row(method: str) -> list[object]:
        key = f"time.integrator={method}"
        _, log, timing = fresh_run(options, *many, *common, key)
        forces = round(log["force_evaluations"][-1] - log["force_evaluations"][-2])
        tree = [forces, min(step_seconds(timing)), share_of(timing, "integrate")]
        return [f"`{method}`", *tree, microseconds(key), microseconds(key, "time.precision=quad")]

    heads = ["Integrator", "Forces a step", "Seconds a step", "Of them, its own"]
    table(
        [*heads, "Three bodies, µs a step", "In quad"], map(row, ["leapfrog", *SHARED_STEP_METHODS.split()])
    )


def memory(options: Options) -> None:
    """The peak resident memory of runs"""
    many, box = options.scaled(1e7), lattice(options.scaled(8e6), 49)
    short = ["time.step=1e-4", "time.end=1", "gravity.device=cpu"]
    snapshot = f"input.file={options.scratch}/first/snapshot_0001.hdf5"

    def row(
        label: str, folder: str, *keys: str, count: int = 1, ranks: int = 1, bodies: int = many
    ) -> list[object]:
        words = ["run", *keys, f"time.max_steps={count}", f"output.dir={options.scratch / folder}"]
        peak = peak_memory(*words, ranks=ranks)
        if folder != "first":
            shutil.rmtree(options.scratch / folder)
        return [label, bodies, f"{peak * ranks / bodies:.1f}"]

    def rows() -> Iterator[list[object]]:
        yield row("A collision, from making its bodies to its checkpoint", "first", *collision(many), *short)
        yield row("Resumed", "first", *collision(many), *short, count=2)
        yield row("From a snapshot, on two ranks", "two", snapshot, "gravity.softening=0.01", *short, ranks=2)
        yield row("A disc, with a bulge and a black hole", "disc", *dense_disc(many), *short)
        yield row("A periodic box", "box", *box, "gravity.device=cpu", bodies=int(box[1].split("=")[1]) ** 3)

    table(["Run", "Bodies", "Bytes a body"], rows())
