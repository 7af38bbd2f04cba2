"""The parts that time one force evaluation, tree build included, by `orbis forces`."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from options import Options
from systems import system
from workloads import Report, forces, table

PLUMMER, SPLINE = "gravity.kernel=plummer", "gravity.kernel=spline"
ERROR = "99th percentile of the error"


class Case(NamedTuple):
    label: str
    keys: str = ""
    system: str = "collision"
    bodies: int = 2**20
    ranks: int = 1
    threads: int = 1


def evaluate(options: Options, case: Case, *keys: str) -> Report:
    """Short evaluations are repeated more often."""
    bodies = system(case.system, options.scaled(case.bodies))
    words = [*bodies.keys, "gravity.device=cpu", *keys, *case.keys.split()]
    words = list({word.split("=")[0]: word for word in words}.values())
    repeat = min(max(2**21 // bodies.bodies, 1), 5 if "direct" in "".join(keys) else 20)
    return forces(bodies.file(options.inputs), *words, ranks=case.ranks, threads=case.threads, repeat=repeat)


def per_body(report: Report) -> float:
    return float(report["seconds"] / report["bodies"])


def compare(options: Options, cases: list[Case], *keys: str, mesh: bool = False) -> None:
    """The cases take turns, so that ratios within a round share the machine's noise."""
    rounds, others = [], []
    for _ in range(options.rounds):
        others += options.time_beside()
        rounds.append([evaluate(options, case, *keys) for case in cases])

    def row(place: int) -> Iterator[object]:
        best = min((own[place] for own in rounds), key=per_body)
        yield from (cases[place].label, best["seconds"])
        yield from (best["mesh"], best["phases"]["mesh"]) if mesh else ()
        yield f"{median(per_body(own[place]) / per_body(own[0]) for own in rounds):.2f}"
        if others:
            yield median(own[place]["seconds"] / other for own, other in zip(rounds, others, strict=True))
        yield best["error_p99"]

    heads = [
        "Case",
        "Seconds",
        *["Cells a side", "Seconds of the mesh"] * mesh,
        "Time a body, over the first row's",
    ]
    heads += [f"Over the other's {min(others):.3f} s"] if others else []
    table([*heads, ERROR], map(row, range(len(cases))))


def accuracies(name: str) -> list[Case]:
    return [
        Case(f"Accuracy {level}", f"gravity.accuracy={level}", name) for level in ("1e-2", "1e-4", "1e-5")
    ]


def settings(options: Options) -> None:
    """2^20 bodies with each solver, kernel, accuracy and instruction set, on ranks and threads"""
    cases = [
        Case("Collision"),
        Case("Spline kernel", SPLINE),
        Case("Cusp", system="cusp"),
        Case("Cusp, spline kernel", SPLINE, "cusp"),
        Case("1,000,003 bodies", bodies=1_000_003),
        Case("Two ranks", ranks=2),
        Case("Two threads", threads=2),
        *accuracies("collision"),
        Case("AVX2", "gravity.vectors=avx2"),
        Case("Portable vectors", "gravity.vectors=portable"),
        Case("Barnes-Hut, theta 0.5", "gravity.solver=tree"),
    ]
    compare(options, cases, PLUMMER)


def shapes(options: Options) -> None:
    """2^20 bodies in awkward shapes, with the default kernel"""
    cases = [
        Case("Collision"),
        Case("Dense disc, four softening lengths", system="disc"),
        Case("Merger remnant", system="remnant"),
        Case("Cold collapse at its deepest", system="collapse"),
        Case("The same, softened over its core", "gravity.softening=0.01", "collapse"),
    ]
    compare(options, cases)


def periodic(options: Options) -> None:
    """1e6 bodies in a periodic box"""
    unbounded = "box.periodic=no cosmology.comoving=no"
    cases = [
        Case("At redshift 0", system="late"),
        Case("Two ranks", system="late", ranks=2),
        Case("Two threads", system="late", threads=2),
        *accuracies("late"),
        Case("A coarser mesh", "pm.mesh=64", "late"),
        Case("A finer mesh", "pm.mesh=256", "late"),
        Case("AVX2", "gravity.vectors=avx2", "late"),
        Case("Open boundaries", unbounded, "late"),
        Case("Open boundaries, with a mesh", f"{unbounded} pm.mesh=64", "late"),
        Case("At redshift 49", system="early"),
    ]
    if (options.inputs / f"web_{2**20}.hdf5").exists():
        cases.append(Case("Clumps in a unit box", system="web"))
    compare(options, cases, mesh=True)


def direct(options: Options) -> None:
    """The direct sum in double precision"""
    cases = [
        Case("Plummer kernel", PLUMMER, bodies=32768),
        Case("Spline kernel", bodies=32768),
        Case("Two ranks", bodies=32768, ranks=2),
        Case("Two threads", bodies=32768, threads=2),
        Case("AVX2", "gravity.vectors=avx2", bodies=32768),
        Case("Portable vectors", "gravity.vectors=portable", bodies=16384),
        Case("Few bodies", bodies=512),
        Case("Ewald sums", system="late", bodies=8000),
    ]

    def row(case: Case) -> list[object]:
        best = min(
            (evaluate(options, case, "gravity.solver=direct") for _ in range(options.rounds)), key=per_body
        )
        return [case.label, best["bodies"], best["seconds"], best["bodies"] / per_body(best)]

    table(["Case", "Bodies", "Seconds", "Ordered pairs a second"], map(row, cases))


def sizes(options: Options) -> None:
    """The collision, from 3 to 3e7 bodies"""

    def rows() -> Iterator[list[object]]:
        before = 0.0
        for bodies in (3 * 10**power for power in range(8) if 3 * 10**power * options.shrink < 1e8):
            case = Case("", bodies=bodies * options.shrink if bodies > 600 else bodies)
            best = min(
                (evaluate(options, case) for _ in range(options.rounds if bodies < 1e7 else 1)), key=per_body
            )
            ratio = f"{per_body(best) / before:.2f}" if before else ""
            before = per_body(best)
            yield [bodies, best["solver"], best["seconds"], round(before * 1e9), ratio, best["error_p99"]]

    table(["Bodies", "Solver", "Seconds", "Nanoseconds a body", "Over the row above", ERROR], rows())


def balance(options: Options) -> None:
    """The share of the busiest rank, with more ranks than cores"""

    def row(ranks: int, rule: str = "interactions") -> list[object]:
        report = evaluate(options, Case("", f"mpi.balance={rule}", ranks=ranks))
        each = round(report["interactions"] / report["bodies"])
        return [ranks, f"`{rule}`", f"{report['imbalance']:.3f}", each, report["error_p99"]]

    rows = [*map(row, (3, 7, 15, 64)), row(15, "bodies"), row(15, "volume")]
    table(["Ranks", "`mpi.balance`", "Busiest rank over the mean", "Interactions a body", ERROR], rows)
