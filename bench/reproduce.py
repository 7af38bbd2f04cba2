"""Repeats the experiments of docs/experiments.md. Each leaves a plot and a table, and checks its claims."""

import argparse
import csv
import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, pairwise, product
from pathlib import Path
from typing import Any

from plots import Panel, draw
from systems import NBODY, collision
from workloads import Log, forces, orbis, run


@dataclass(frozen=True)
class Size:
    bodies: int  # where N is not what varies
    body_counts: list[int]
    thetas: list[float]
    step_counts: list[int]  # each a multiple of the first
    timed_counts: list[int]
    shared_bodies: int  # where ranks share them
    rank_counts: list[int]
    repeat: int
    long_bodies: int
    long_steps: int
    close_bodies: int
    close_end: float
    effort_levels: int


SIZES = {
    "full": Size(
        bodies=8192,
        body_counts=[1024, 2048, 4096, 8192, 16384, 32768],
        thetas=[0.15, 0.2, 0.3, 0.5, 0.7, 1],
        step_counts=[4, 8, 16, 32, 64, 128, 256, 512, 1024],
        timed_counts=[2**power for power in range(10, 21)],
        shared_bodies=2**17,
        rank_counts=[2, 3, 4, 8, 16],
        repeat=5,
        long_bodies=10_000,
        long_steps=18_200,
        close_bodies=512,
        close_end=16,
        effort_levels=4,
    ),
    "small": Size(
        bodies=2048,
        body_counts=[1024, 2048],
        thetas=[0.3, 0.5, 1],
        step_counts=[8, 16],
        timed_counts=[1024, 4096],
        shared_bodies=16384,
        rank_counts=[2, 3],
        repeat=1,
        long_bodies=1000,
        long_steps=1000,
        close_bodies=64,
        close_end=4,
        effort_levels=2,
    ),
}
STEP = 1 / 64
USUAL_THETA, USUAL_STEPS = 0.5, 16
MOST_SUMMED = 2**16  # bodies for which the direct sum is timed
DIRECT = ["gravity.solver=direct"]
FIXED_STEPS = ["time.adaptive=no", f"time.step={STEP}"]
SOFTENING = ["gravity.kernel=plummer", "gravity.softening=0.05"]
ENCOUNTERS = ["gravity.kernel=plummer", "gravity.softening=0.002"]
POWERS_OF_TWO = "set logscale x 2; set format x '2^{%L}'"
LINEAR_X, LINEAR_Y = "unset logscale x", "unset logscale y; set format y '%g'"
LOW_KEY = "set key bottom right"


def tree(theta: float) -> list[str]:
    return ["gravity.solver=tree", f"gravity.theta={theta}"]


def sphere(bodies: int) -> list[str]:
    return ["units.system=nbody", f"galaxy.a.bodies={bodies}"]


class Laboratory:
    """Runs each setting once, and keeps the claims that failed."""

    def __init__(self, folder: Path) -> None:
        self.paths = (folder / str(number) for number in count())
        self.runs: dict[tuple[str, ...], tuple[Path, Log]] = {}
        self.failures: list[str] = []

    def run(self, *words: str) -> tuple[Path, Log]:
        if words not in self.runs:
            folder = next(self.paths)
            self.runs[words] = folder, run(folder, *words, "gravity.device=cpu", "measure.galaxies=no")[1]
        return self.runs[words]

    def bodies(self, words: list[str]) -> Path:
        path = next(self.paths).with_suffix(".hdf5")
        orbis("ic", *words, "-o", path)
        return path

    def expect(self, holds: bool, claim: str) -> None:
        print("  holds:" if holds else "  FAILS:", claim, flush=True)
        if not holds:
            self.failures.append(claim)


def distance(a: Path, b: Path, measure: str = "rms") -> float:
    return float(json.loads(orbis("compare", a, b))["position"][measure])


def values(panel: Panel, curve: str) -> list[float]:
    return [y for _, y in panel.curves[curve]]


def rises(numbers: list[float]) -> bool:
    return all(0 < a < b for a, b in pairwise(numbers))


def tree_error(lab: Laboratory, size: Size) -> list[Panel]:
    """Barnes-Hut against the direct sum, from the same bodies through the same steps."""

    def evolved(solver: list[str], bodies: int, steps: list[int]) -> list[Path]:
        times = [f"output.times={','.join(str(STEP * n) for n in steps)}", f"time.end={STEP * steps[-1]}"]
        folder, _ = lab.run(*sphere(bodies), *SOFTENING, *FIXED_STEPS, *solver, *times)
        return sorted(folder.glob("snapshot_*.hdf5"))[1:]

    def errors(theta: float, bodies: int, steps: list[int]) -> list[float]:
        return list(map(distance, evolved(DIRECT, bodies, steps), evolved(tree(theta), bodies, steps)))

    by_steps = Panel(f"N = {size.bodies}", "steps", "rms error of position", f"{POWERS_OF_TWO}; {LOW_KEY}")
    for theta in (1, USUAL_THETA):
        for steps, error in zip(size.step_counts, errors(theta, size.bodies, size.step_counts), strict=True):
            by_steps.add(f"θ = {theta}", steps, error)
    by_bodies = Panel(
        f"{USUAL_STEPS} steps",
        "N",
        "rms error of position",
        f"{POWERS_OF_TWO}; set yrange [1e-7:1e-3]; {LOW_KEY}",
    )
    for theta in (1, USUAL_THETA):
        for bodies in size.body_counts:
            by_bodies.add(f"θ = {theta}", bodies, errors(theta, bodies, [USUAL_STEPS])[0])
    by_theta = Panel(
        f"{USUAL_STEPS} steps", "θ", "rms error of position", "set xtics (0.1, 0.2, 0.3, 0.5, 1)"
    )
    for theta in size.thetas:
        by_theta.add(f"N = {size.bodies}", theta, errors(theta, size.bodies, [USUAL_STEPS])[0])

    early = values(by_steps, f"θ = {USUAL_THETA}")
    lab.expect(rises(early), "the error grows with the steps")
    lab.expect(2.5 < early[1] / early[0] < 4.5, "at first as their square, as from a steady error of force")
    scaled = [error / theta**2 for theta, error in by_theta.curves[f"N = {size.bodies}"]]
    lab.expect(rises(scaled), "it falls faster than the square of theta")
    return [by_steps, by_bodies, by_theta]


def tree_cost(lab: Laboratory, size: Size) -> list[Panel]:
    """One force evaluation, by N and by ranks; and the three ways to balance."""
    solvers = {"direct": DIRECT, f"tree, θ = {USUAL_THETA}": tree(USUAL_THETA), "fmm": []}
    settings = [*SOFTENING, "gravity.device=cpu"]
    by_bodies = Panel("One rank", "N", "seconds", f"{POWERS_OF_TWO}; set yrange [:100]")
    for bodies in size.timed_counts:
        snapshot = lab.bodies(sphere(bodies))
        for name, solver in solvers.items():
            if solver != DIRECT or bodies <= MOST_SUMMED:
                by_bodies.add(
                    name, bodies, forces(snapshot, NBODY, *settings, *solver, repeat=size.repeat)["seconds"]
                )

    linear = f"{LINEAR_Y}; set logscale x 2"
    by_ranks = Panel(f"N = {size.shared_bodies}", "ranks", "seconds", f"{linear}; set yrange [0:]; {LOW_KEY}")
    balance = Panel(f"N = {size.shared_bodies}", "ranks", "busiest rank over the mean", linear)
    snapshot = lab.bodies(sphere(size.shared_bodies))
    ways = ("volume", "bodies", "interactions")

    def shared(way: str, ranks: int) -> dict[str, Any]:
        return forces(
            snapshot, NBODY, *settings, *tree(USUAL_THETA), f"mpi.balance={way}", ranks=ranks, repeat=2
        )

    for way, ranks in product(ways, size.rank_counts):
        balance.add(way, ranks, shared(way, ranks)["imbalance"])
    # More ranks than cores would only take turns. Rounds keep a busy spell from falling on one point.
    timed = [ranks for ranks in [1, *size.rank_counts] if ranks <= len(os.sched_getaffinity(0))]
    rounds = [
        {point: shared(*point)["seconds"] for point in product(ways, timed)} for _ in range(size.repeat)
    ]
    for way, ranks in rounds[0]:
        by_ranks.add(way, ranks, min(seconds[way, ranks] for seconds in rounds))

    worst = {way: max(values(balance, way)) for way in balance.curves}
    lab.expect(worst["volume"] > worst["bodies"], "equal volumes balance worse than equal numbers of bodies")
    lab.expect(worst["interactions"] < 1.1, "with equal interactions no rank has a tenth more than the mean")
    return [by_bodies, by_ranks, balance]


def long_run(lab: Laboratory, size: Size) -> list[Panel]:
    """A sphere in equilibrium, under a crude integrator and a crude tree."""
    end = STEP * size.long_steps
    energy = Panel("Energy", "time", "dE/E", f"{LINEAR_X}; {LINEAR_Y}", "lines")
    virial = Panel("Virial ratio", "time", "2K/|W|", f"{LINEAR_X}; {LINEAR_Y}", "lines")
    words = [*sphere(size.long_bodies), *SOFTENING, *FIXED_STEPS, f"time.end={end}"]
    words += ["time.integrator=euler-cromer", f"output.diagnostics_interval={STEP * 50}"]
    logs = {"tree, θ = 1": lab.run(*words, *tree(1))[1], "fmm": lab.run(*words)[1]}
    for name, log in logs.items():
        for time, error, ratio in zip(log["time"], log["energy_error"], log["virial_ratio"], strict=True):
            energy.add(name, time, error)
            virial.add(name, time, ratio)

    lab.expect(all(log["steps"][-1] == size.long_steps for log in logs.values()), "every step is taken")
    lab.expect(max(map(abs, values(energy, "tree, θ = 1"))) < 0.02, "the energy holds to 2%")
    lab.expect(
        all(abs(ratio - 1) < 0.15 for ratio in values(virial, "tree, θ = 1")), "it stays in equilibrium"
    )
    return [energy, virial]


def close_encounters(lab: Laboratory, size: Size) -> list[Panel]:
    """Three integrators with exact forces, against a far more exact fourth."""
    system = [*collision(size.close_bodies), *ENCOUNTERS, *DIRECT, f"time.end={size.close_end}"]
    system += ["time.step=0.25", "output.interval=2"]
    tolerances = [f"time.tolerance=1e-{6 + 2 * level}" for level in range(size.effort_levels)]
    etas = [f"time.eta={0.012 / 4**level}" for level in range(size.effort_levels)]
    methods = {"dormand-prince": tolerances, "verner": tolerances, "adams5": etas}
    exact, _ = lab.run(*system, "time.integrator=fehlberg", "time.tolerance=1e-14")

    cost = Panel(
        "Each setting", "force evaluations", "largest |dE/E|", "set format x '10^{%T}'; set key right"
    )
    steps = Panel(
        "The finest setting", "time", "shortest step", f"{LINEAR_X}; set yrange [1e-6:]; {LOW_KEY}", "lines"
    )
    energy = Panel("The finest setting", "time", "|dE/E|", f"{LINEAR_X}; {LOW_KEY}", "lines")
    paths = Panel("The finest setting", "time", "median error of position", f"{LINEAR_X}; {LOW_KEY}")
    for method, efforts in methods.items():
        for effort in efforts:
            folder, log = lab.run(*system, f"time.integrator={method}", effort)
            cost.add(method, log["force_evaluations"][-1], max(map(abs, log["energy_error"])))
        for time, step, error in list(zip(log["time"], log["step_size"], log["energy_error"], strict=True))[
            1:
        ]:
            steps.add(method, time, step)
            energy.add(method, time, abs(error))
        for number, snapshot in enumerate(sorted(folder.glob("snapshot_*.hdf5"))[1:], 1):
            paths.add(method, 2 * number, distance(exact / snapshot.name, snapshot, "median"))
        coarsest, *_, finest = values(cost, method)
        lab.expect(finest < coarsest / 10, f"{method} conserves energy far better at its finest setting")
        lab.expect(values(paths, method)[0] < 1e-5, f"{method} starts along the paths of fehlberg")
    return [cost, steps, energy, paths]


EXPERIMENTS: dict[str, Callable[[Laboratory, Size], list[Panel]]] = {
    experiment.__name__: experiment for experiment in (tree_error, tree_cost, long_run, close_encounters)
}


def write_table(path: Path, panels: list[Panel]) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["panel", "curve", "x_label", "x", "y_label", "y"])
        for panel in panels:
            for curve, points in panel.curves.items():
                table.writerows([panel.title, curve, panel.x_label, x, panel.y_label, y] for x, y in points)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for plots and tables")
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--only", choices=EXPERIMENTS, nargs="+", default=list(EXPERIMENTS))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.output) as folder:
        lab = Laboratory(Path(folder))
        for name in arguments.only:
            print(arguments.output / f"{name}.png", flush=True)
            panels = EXPERIMENTS[name](lab, SIZES[arguments.size])
            write_table(arguments.output / f"{name}.csv", panels)
            draw(arguments.output / f"{name}.png", panels, 3 if len(panels) == 3 else 2)
    if lab.failures:
        sys.exit(f"These do not hold: {'; '.join(lab.failures)}")


if __name__ == "__main__":
    main()
