"""What the benchmarks share: running the program, and the systems that they run it on."""

import csv
import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

PROGRAM = os.environ.get("ORBIS", str(Path(__file__).resolve().parents[1] / "build/orbis"))
ANYWHERE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}
Log = dict[str, list[float]]
Report = dict[str, Any]


class Case(NamedTuple):
    system: str
    words: tuple[str, ...] = ()
    ranks: int = 1
    threads: int = 1


def command(*words: object, ranks: int = 1) -> list[str]:
    return [*(["mpirun", "-np", str(ranks)] if ranks > 1 else []), PROGRAM, *map(str, words)]


def environment(threads: int = 1) -> dict[str, str]:
    return dict(os.environ, OMP_NUM_THREADS=str(threads)) | ANYWHERE


def orbis(*words: object, ranks: int = 1, threads: int = 1, messages: bool = False) -> str:
    """Its results, or else its messages."""
    process = subprocess.run(
        command(*words, ranks=ranks), env=environment(threads), capture_output=True, text=True
    )
    if process.returncode:
        raise RuntimeError(process.stderr)
    return process.stderr if messages else process.stdout


def forces(
    snapshot: Path, *words: object, ranks: int = 1, threads: int = 1, repeat: int = 3
) -> dict[str, Any]:
    arguments = ["forces", snapshot, "units.system=nbody", *words, "--repeat", repeat]
    report: dict[str, Any] = json.loads(orbis(*arguments, ranks=ranks, threads=threads))
    return report


def peak_memory(*words: object) -> int:
    """The resident bytes of a command on one rank."""
    program = command(*words)
    _, status, usage = os.wait4(os.posix_spawn(program[0], program, environment()), 0)
    assert status == 0
    return usage.ru_maxrss * 1024


def timed_rounds(
    cases: list[Case], evaluate: Callable[[Case], Report], beside: str | None, rounds: int
) -> tuple[dict[Case, list[Report]], list[float]]:
    """Each case's reports, and the seconds that the command `beside` printed in the same rounds."""
    reports: dict[Case, list[Report]] = {case: [] for case in cases}
    others = []
    for _ in range(rounds):
        if beside:
            others.append(float(subprocess.check_output(shlex.split(beside)).split()[0]))
        for case in cases:
            reports[case].append(evaluate(case))
    return reports, others


def read_log(path: Path) -> Log:
    with path.open(newline="") as file:
        names, *rows = csv.reader(file)
    return {name: [float(row[column]) for row in rows] for column, name in enumerate(names)}


def run(folder: Path, *words: object, ranks: int = 1) -> tuple[float, Log]:
    """The wall time of the whole process, and its diagnostics."""
    start = time.perf_counter()
    orbis("run", *words, f"output.dir={folder}", ranks=ranks)
    return time.perf_counter() - start, read_log(folder / "diagnostics.csv")


def collision(bodies: int) -> list[str]:
    """Two Plummer spheres on their way to meet."""
    first = {"bodies": bodies // 2, "mass": 0.5, "position": "-3,-0.5,0", "velocity": "0.2,0,0"}
    second = {"bodies": bodies - bodies // 2, "mass": 0.5, "position": "3,0.5,0", "velocity": "-0.2,0,0"}
    keys = [
        f"galaxy.{name}.{key}={value}"
        for name, own in (("a", first), ("b", second))
        for key, value in own.items()
    ]
    return ["units.system=nbody", *keys]


def cusp(bodies: int) -> list[str]:
    """A thin disc in a Hernquist halo."""
    own = {
        "model": "disc",
        "bodies": bodies,
        "radius": 0.15,
        "height": 0.015,
        "halo_radius": 1,
        "star_share": 1 / 3,
    }
    return ["units.system=nbody", *(f"galaxy.a.{key}={value}" for key, value in own.items())]
