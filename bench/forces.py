"""Times one force evaluation, tree build included, and measures balance and memory.

python3 bench/forces.py [--inputs DIR] [--beside COMMAND] [--rounds 3] [speed] [balance] [memory]

DIR may hold your own collision.hdf5, cusp.hdf5 and odd.hdf5. COMMAND is another program that prints its own
seconds for the collision; it is timed in every round, so that the ratios share the machine's noise.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

from workloads import Case, collision, cusp, forces, orbis, peak_memory, timed_rounds

INPUTS = {
    "collision": (collision(2**20), 0.01),
    "cusp": (cusp(2**20), 0.002),
    "odd": (collision(1_000_003), 0.01),
}
PLUMMER = "gravity.kernel=plummer"


CASES = [
    Case("collision", (PLUMMER,)),
    Case("collision"),
    Case("cusp", (PLUMMER,)),
    Case("cusp"),
    Case("odd", (PLUMMER,)),
    Case("collision", (PLUMMER,), ranks=2),
    Case("collision", (PLUMMER,), threads=2),
    *(Case("collision", (PLUMMER, f"gravity.accuracy={accuracy}")) for accuracy in ("1e-2", "1e-4", "1e-5")),
    *(Case("collision", (PLUMMER, f"gravity.vectors={vectors}")) for vectors in ("avx2", "portable")),
    Case("collision", (PLUMMER, "gravity.solver=tree")),
]


def evaluate(inputs: Path, case: Case, repeat: int) -> dict[str, Any]:
    model, softening = INPUTS[case.system]
    path = inputs / f"{case.system}.hdf5"
    if not path.exists():
        orbis("ic", *model, "-o", path)
    words = [f"gravity.softening={softening}", "gravity.device=cpu", *case.words]
    return forces(path, *words, ranks=case.ranks, threads=case.threads, repeat=repeat)


def speed(inputs: Path, beside: str | None, rounds: int) -> None:
    reports, others = timed_rounds(CASES, lambda case: evaluate(inputs, case, repeat=3), beside, rounds)
    first = [report["seconds"] / report["bodies"] for report in reports[CASES[0]]]
    print("system, settings, ranks, threads: best seconds, median time a body over the first row's, p99")
    for case, own in reports.items():
        ratio = statistics.median(
            r["seconds"] / r["bodies"] / base for r, base in zip(own, first, strict=True)
        )
        best = min(report["seconds"] for report in own)
        print(*case, f": {best:.3f} {ratio:.2f} {own[0]['error_p99']:.1e}")
    if others:
        ratios = [other / own["seconds"] for other, own in zip(others, reports[CASES[0]], strict=True)]
        print(f"beside: {min(others):.3f} s, {statistics.median(ratios):.2f} times the first row")


def balance(inputs: Path) -> None:
    print("ranks, mpi.balance: imbalance, interactions a body, p99")
    for ranks, rule in [
        *((ranks, "interactions") for ranks in (3, 7, 15, 64)),
        (15, "bodies"),
        (15, "volume"),
    ]:
        report = evaluate(inputs, Case("collision", (f"mpi.balance={rule}",), ranks), repeat=1)
        each = report["interactions"] / report["bodies"]
        print(ranks, rule, f": {report['imbalance']:.3f} {each:.0f} {report['error_p99']:.1e}")


def memory(folder: Path, bodies: int = 10**7) -> None:
    words = ["run", *collision(bodies), "time.step=0.01", "time.end=0.01", f"output.dir={folder / 'run'}"]
    print(f"peak memory of a run of {bodies:g} bodies: {peak_memory(*words) / bodies:.0f} bytes a body")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["speed", "balance", "memory"])
    parser.add_argument("--inputs", type=Path)
    parser.add_argument("--beside")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = arguments.inputs or Path(scratch)
        if "speed" in arguments.parts:
            speed(inputs, arguments.beside, arguments.rounds)
        if "balance" in arguments.parts:
            balance(inputs)
        if "memory" in arguments.parts:
            memory(Path(scratch))


if __name__ == "__main__":
    main()
