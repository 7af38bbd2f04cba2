"""What the benchmarks share: running the program, and printing tables."""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("ORBIS", str(REPOSITORY / "build/orbis"))
ANYWHERE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}
Log = dict[str, list[float]]
Report = dict[str, Any]

# A child's peak starts from its parent's, so a small process stands between.
PEAK_OF_CHILDREN = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
)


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


def seconds_of(*words: object, ranks: int = 1, threads: int = 1) -> float:
    """From the start of the process to its exit."""
    start = time.perf_counter()
    orbis(*words, ranks=ranks, threads=threads)
    return time.perf_counter() - start


def peak_memory(*words: object, ranks: int = 1, threads: int = 1) -> int:
    """The resident bytes of the largest rank."""
    line = [sys.executable, "-c", PEAK_OF_CHILDREN, *command(*words, ranks=ranks)]
    return int(subprocess.check_output(line, env=environment(threads)))


def forces(snapshot: Path, *words: object, ranks: int = 1, threads: int = 1, repeat: int = 3) -> Report:
    report: Report = json.loads(
        orbis("forces", snapshot, *words, "--repeat", repeat, ranks=ranks, threads=threads)
    )
    return report


def read_log(path: Path) -> Log:
    with path.open(newline="") as file:
        names, *rows = csv.reader(file)
    return {name: [float(row[column]) for row in rows] for column, name in enumerate(names)}


def run(folder: Path, *words: object, ranks: int = 1, threads: int = 1) -> tuple[float, Log]:
    """The wall time of the whole process, and its diagnostics."""
    seconds = seconds_of("run", *words, f"output.dir={folder}", ranks=ranks, threads=threads)
    return seconds, read_log(folder / "diagnostics.csv")


def cell(value: object) -> str:
    """Numbers as the docs write them: 0.332, 1,024 or 7.1e-4."""
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if value == 0 or 0.01 <= abs(value) < 999:
        return f"{value:.3g}"
    if 999 <= abs(value) < 1e5:
        return f"{value:,.0f}"
    digits, power = f"{value:.1e}".split("e")
    return f"{digits}e{int(power)}"


def table(heads: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Prints Markdown, each row as soon as it is known."""
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
    print(flush=True)
