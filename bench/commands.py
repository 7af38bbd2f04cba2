"""The part that times the other commands, each from start to exit."""

from collections.abc import Iterator

from options import Options
from systems import NBODY, collision, galaxy, lattice
from workloads import REPOSITORY, run, seconds_of, table


def everyday(options: Options) -> None:
    """Start-up, ic, info, convert, compare, render and report"""
    folder, bodies = options.scratch, options.scaled(1e7)
    tiny, large, other = (folder / f"{name}.hdf5" for name in ("tiny", "large", "other"))

    def row(label: str, count: object, *words: object, ranks: int = 1) -> list[object]:
        return [label, count, min(seconds_of(*words, ranks=ranks) for _ in range(options.rounds))]

    def rows() -> Iterator[list[object]]:
        yield row("`--version`", "", "--version")
        yield row("`ic`", 3, "ic", *collision(3), "-o", tiny)
        yield row("`info`", 3, "info", tiny)
        yield row("`info` on two ranks", 3, "info", tiny, ranks=2)
        for model in "plummer", "hernquist", "nfw", "king", "uniform":
            yield row(
                f"`ic`, {model}", bodies, "ic", NBODY, *galaxy("a", model=model, bodies=bodies), "-o", large
            )
        box = lattice(options.scaled(8e6), 49)
        yield row("`ic`, a lattice", int(box[1].split("=")[1]) ** 3, "ic", *box, "-o", large)
        sizes = [f"galaxy.{name}.bodies={bodies // 2}" for name in ("ngc4038", "ngc4039")]
        yield row("`ic`, two discs", bodies, "ic", REPOSITORY / "ics/antennae.ini", *sizes, "-o", large)
        yield row("`info`", bodies, "info", large)
        yield row("`convert`", bodies, "convert", large, other)
        yield row("`compare`", bodies, "compare", large, other)
        yield row("`render`, 1080p, the stars", bodies, "render", large)
        yield row("`render`, the halos too", bodies, "render", large, "render.types=1,2,3")
        demo = folder / "demo"
        yield ["`run ics/demo.ini`", "", run(demo, REPOSITORY / "ics/demo.ini")[0]]
        yield row("`render` of that run", "", "render", demo)
        yield row("`report` of that run", "", "report", demo)

    table(["Command", "Bodies", "Seconds"], rows())
