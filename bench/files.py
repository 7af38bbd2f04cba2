"""The parts that time readers and writers against plain reads and writes of the same bytes."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from options import Options
from systems import galaxy
from workloads import REPOSITORY, orbis, read_log, table

BINARY_FORMATS = [
    ("HDF5, double", "double.hdf5", "double"),
    ("HDF5, single", "single.hdf5", "single"),
    ("GADGET, double", "double.gadget", "double"),
    ("GADGET, single", "single.gadget", "single"),
    ("TIPSY", "bodies.tipsy", "single"),
]
TEXT_FORMATS = [("%.6g", ","), ("%.9f", " "), ("%.17g", ","), ("%.18e", " ")]
BYTES_IN_MEMORY = 68  # of a body
TRIES = 3  # in each round


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    kept = action()  # freeing it does not count
    seconds = time.perf_counter() - start
    del kept
    return seconds


def seconds_after(word: str, messages: str) -> float:
    return float(re.findall(word + r" .* in (\S+) s$", messages, re.MULTILINE)[0])


def with_companions(path: Path) -> list[Path]:
    return list(path.parent.glob(path.name + "*"))


def evict(path: Path) -> None:
    for file in with_companions(path):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def remove(path: Path) -> None:
    for file in with_companions(path):
        file.unlink()


def plain_read(path: Path, cached: bool) -> float:
    if not cached:
        evict(path)
    return timed(lambda: [np.fromfile(file, np.uint8) for file in with_companions(path)])


def orbis_read(path: Path, cached: bool) -> float:
    if not cached:
        evict(path)
    return seconds_after("Read", orbis("info", path, messages=True))


def plain_write(like: Path, name: str = "plain", synced: bool = False) -> float:
    contents = b"".join(file.read_bytes() for file in with_companions(like))
    like.with_name(name).unlink(missing_ok=True)
    with like.with_name(name).open("wb", buffering=0) as file:
        seconds = timed(partial(file.write, contents))
        return seconds + (timed(partial(os.fsync, file)) if synced else 0)


def orbis_write(source: Path, path: Path, precision: str) -> float:
    remove(path)
    return seconds_after(
        "Wrote", orbis("convert", source, path, f"output.precision={precision}", messages=True)
    )


def binary_rows(options: Options) -> Iterator[list[object]]:
    def ratio(ours: Callable[[], float], plain: Callable[[], float]) -> str:
        """The two take turns, so that both meet the same load on the machine."""
        best, best_plain = np.min([(ours(), plain()) for _ in range(TRIES * options.rounds)], axis=0)
        return f"{best:.3f} s, {best / best_plain:.2f}x"

    source, bodies = options.scratch / "source.hdf5", options.scaled(8e6)
    orbis("ic", f"galaxy.a.bodies={bodies}", "units.system=galactic", "-o", source)
    for label, name, precision in BINARY_FORMATS:
        path = source.with_name(name)
        write = ratio(partial(orbis_write, source, path, precision), partial(plain_write, path))
        path.with_name(name + ".iord").unlink(missing_ok=True)  # TIPSY's IDs are text, in a file of their own
        reads = [
            ratio(partial(orbis_read, path, hot), partial(plain_read, path, hot)) for hot in (False, True)
        ]
        fill = partial(timed, lambda: np.ones(bodies * BYTES_IN_MEMORY, np.uint8))
        least = ratio(fill, partial(plain_read, path, cached=True))
        yield [
            label,
            sum(file.stat().st_size for file in with_companions(path)) // 10**6,
            *reads,
            least,
            write,
        ]
        remove(path)


def text_rows(options: Options) -> Iterator[list[object]]:
    def row(label: str, path: Path, action: Callable[[], float]) -> list[object]:
        best = min(action() for _ in range(TRIES * options.rounds))
        return [label, path.stat().st_size // 10**6, round(path.stat().st_size / 1e6 / best)]

    path, copy = options.scratch / "table.txt", options.scratch / "copy.txt"
    numbers = np.abs(np.random.default_rng(1).normal(size=(options.scaled(5e5), 7)))
    for style, separator in TEXT_FORMATS:
        np.savetxt(
            path, numbers * [1e-6, 1, -1, 1, -100, 100, -100], style, separator, header="m x y z vx vy vz"
        )
        yield row(f"Read, as `{style}`", path, partial(orbis_read, path, cached=True))
    yield row("Written", copy, partial(orbis_write, path, copy, "double"))


def formats(options: Options) -> None:
    """Reading and writing each format"""
    table(
        ["Format", "MB", "Read from disk", "Read from cache", "Filling memory", "Write"], binary_rows(options)
    )
    table(["Text", "MB", "MB/s"], text_rows(options))


def checkpoints(options: Options) -> None:
    """A run's snapshots and checkpoints, flushed to the disk"""
    step, count, folder = 2.0**-7, TRIES * options.rounds, options.scratch / "run"
    half = options.scaled(1e6) // 2
    common = [
        *galaxy("a", bodies=half),
        *galaxy("b", bodies=half),
        "gravity.accuracy=0.1",
        "checkpoint.final=yes",
    ]
    common += [f"time.max_steps={count + 1}", f"output.diagnostics_interval={step}", f"output.dir={folder}"]

    def row(label: str, name: str, kept: int, ranks: int, *keys: str) -> list[object]:
        """As many plain files are kept as the run keeps, since reused pages are written faster."""
        orbis("run", REPOSITORY / "jobscripts/study.ini", *common, *keys, ranks=ranks)
        ours, written = min(read_log(folder / "timing.csv")["output"][2:]), folder / name
        plain = min(plain_write(written, f"plain{trial % kept}", synced=True) for trial in range(count))
        size = written.stat().st_size // 10**6
        shutil.rmtree(folder)
        return [label, size, ranks, ours, plain, f"{ours / plain:.1f}"]

    snapshots = ["output.snapshots=yes", f"output.interval={step}"]
    rows = [row("Snapshot", "snapshot_0001.hdf5", count, ranks, *snapshots) for ranks in (1, 2)]
    rows += [row("Checkpoint", "checkpoint.hdf5", 3, ranks, "checkpoint.interval=0") for ranks in (1, 2)]
    table(["File", "MB", "Ranks", "Seconds", "A plain write", "Ratio"], rows)
