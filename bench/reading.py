"""Times Orbis's readers and writers against plain reads and writes of the same bytes, and measures memory.

python3 bench/reading.py [--bodies 8000000] [--repeat 5] [--folder DIR]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from workloads import command, environment, orbis

BINARY_FORMATS = [
    ("HDF5, double", "double.hdf5", "double"),
    ("HDF5, single", "single.hdf5", "single"),
    ("GADGET, double", "double.gadget", "double"),
    ("GADGET, single", "single.gadget", "single"),
    ("TIPSY", "bodies.tipsy", "single"),
]
TEXT_FORMATS = [("%.6g", ","), ("%.9f", " "), ("%.17g", ","), ("%.18e", " ")]
TEXT_ROWS = 500_000
BYTES_IN_MEMORY = 68  # of a body

# A child's peak starts from its parent's, so a small process stands between.
PEAK_OF_CHILDREN = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
)


def generate(path: Path, bodies: int) -> Path:
    orbis("ic", f"galaxy.a.bodies={bodies}", "units.system=galactic", "-o", path)
    return path


def seconds_after(word: str, messages: str) -> float:
    return float(re.findall(word + r" .* in (\S+) s$", messages, re.MULTILINE)[0])


def with_companions(path: Path) -> list[Path]:
    return list(path.parent.glob(path.name + "*"))


def evict(path: Path) -> None:
    for file in with_companions(path):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def plain_read(path: Path, cached: bool) -> float:
    if not cached:
        evict(path)
    start = time.perf_counter()
    contents = [np.fromfile(file, np.uint8) for file in with_companions(path)]
    seconds = time.perf_counter() - start
    del contents
    return seconds


def first_touch(bodies: int) -> float:
    """What any reader pays for the memory that the bodies take."""
    start = time.perf_counter()
    memory = np.ones(bodies * BYTES_IN_MEMORY, np.uint8)
    seconds = time.perf_counter() - start
    del memory
    return seconds


def orbis_read(path: Path, cached: bool) -> float:
    if not cached:
        evict(path)
    return seconds_after("Read", orbis("info", path, messages=True))


def plain_write(path: Path) -> float:
    contents = b"".join(file.read_bytes() for file in with_companions(path))
    copy = path.with_name("plain")
    start = time.perf_counter()
    copy.write_bytes(contents)
    seconds = time.perf_counter() - start
    copy.unlink()
    return seconds


def remove(path: Path) -> None:
    for file in with_companions(path):
        file.unlink()


def orbis_write(source: Path, path: Path, precision: str) -> float:
    remove(path)
    return seconds_after(
        "Wrote", orbis("convert", source, path, f"output.precision={precision}", messages=True)
    )


def ratio(ours: Callable[[], float], plain: Callable[[], float], repeat: int) -> str:
    """The two take turns, so that both meet the same load on the machine."""
    best, best_plain = np.min([(ours(), plain()) for _ in range(repeat)], axis=0)
    return f"{best:.3f} s, {best / best_plain:.2f}x"


def binary_table(source: Path, bodies: int, repeat: int) -> None:
    print("| Format | MB | Read from disk | Read from cache | Filling memory | Write |\n" + "|---" * 6 + "|")
    for label, name, precision in BINARY_FORMATS:
        path = source.with_name(name)
        write = ratio(partial(orbis_write, source, path, precision), partial(plain_write, path), repeat)
        path.with_name(name + ".iord").unlink(missing_ok=True)  # TIPSY's IDs are text, in a file of their own
        cold, warm = (
            ratio(partial(orbis_read, path, cached), partial(plain_read, path, cached), repeat)
            for cached in (False, True)
        )
        least = ratio(partial(first_touch, bodies), partial(plain_read, path, cached=True), repeat)
        size = sum(file.stat().st_size for file in with_companions(path))
        print(f"| {label} | {size / 1e6:.0f} | {cold} | {warm} | {least} | {write} |", flush=True)
        remove(path)


def text_table(folder: Path, repeat: int) -> None:
    print("\n| Numbers | MB | Read, MB/s |\n|---|---|---|")
    path = folder / "table.txt"
    table = np.abs(np.random.default_rng(1).normal(size=(TEXT_ROWS, 7))) * [1e-6, 1, -1, 1, -100, 100, -100]
    for style, separator in TEXT_FORMATS:
        np.savetxt(path, table, style, separator, header="m x y z vx vy vz")
        megabytes = path.stat().st_size / 1e6
        best = min(orbis_read(path, cached=True) for _ in range(repeat))
        print(f"| `{style}` | {megabytes:.0f} | {megabytes / best:.0f} |", flush=True)
    copy = folder / "copy.txt"
    best = min(orbis_write(path, copy, "double") for _ in range(repeat))
    print(f"\nText is written at {copy.stat().st_size / 1e6 / best:.0f} MB/s.")


def peak_of_a_rank(path: Path, ranks: int) -> int:
    words = command("convert", path, path.with_name("copy.hdf5"), ranks=ranks)
    return int(subprocess.check_output([sys.executable, "-c", PEAK_OF_CHILDREN, *words], env=environment()))


def memory_table(large: Path, bodies: int) -> None:
    print("\n| Ranks | Peak of a rank, MB | Bytes a body of its share, above a tiny file's |\n|---|---|---|")
    tiny = generate(large.with_name("tiny.hdf5"), 8)
    for ranks in (1, 2, 4):
        peak = peak_of_a_rank(large, ranks)
        print(f"| {ranks} | {peak / 1e6:.0f} | {(peak - peak_of_a_rank(tiny, ranks)) * ranks / bodies:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=int, default=8_000_000)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--folder", help="on the file system to measure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source = generate(Path(folder) / "source.hdf5", options.bodies)
        binary_table(source, options.bodies, options.repeat)
        text_table(Path(folder), options.repeat)
        memory_table(source, options.bodies)


if __name__ == "__main__":
    main()
