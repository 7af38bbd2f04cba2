"""Times a run's snapshots and checkpoints against a plain write of as many bytes, all flushed to the disk.

python3 bench/writing.py [--bodies 2000000] [--ranks 1] [--repeat 5] [--folder DIR]
"""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("ORBIS", str(REPOSITORY / "build/orbis"))
STEP = 2.0**-7


def plain_write(like: Path, name: str) -> float:
    data, path = like.read_bytes(), like.with_name(name)
    path.unlink(missing_ok=True)
    start = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        file.write(data)
        os.fsync(file.fileno())
    return time.perf_counter() - start


def measure(options: argparse.Namespace, name: str, kept: int, *keys: str) -> None:
    """As many plain files are kept as the run keeps, since reused pages of the cache are written faster."""
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        words = [f"galaxy.{galaxy}.bodies={options.bodies // 2}" for galaxy in "ab"]
        words += [f"time.max_steps={options.repeat + 1}", f"output.diagnostics_interval={STEP}"]
        words += ["gravity.accuracy=0.1", "checkpoint.final=yes", f"output.dir={scratch}", *keys]
        command = ["mpirun", "-np", str(options.ranks), PROGRAM, "run", f"{REPOSITORY}/jobscripts/study.ini"]
        subprocess.run([*command, *words], check=True, capture_output=True)
        with (Path(scratch) / "timing.csv").open() as file:
            ours = min(float(row["output"]) for row in list(csv.DictReader(file))[2:])
        written = Path(scratch) / name
        plain = min(plain_write(written, f"plain{count % kept}") for count in range(options.repeat))
        size = written.stat().st_size / 1e6
        print(f"{name:20}{size:6.0f} MB{ours:8.3f} s{plain:8.3f} s plain{ours / plain:6.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=int, default=2_000_000)
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--repeat", type=int, default=5, help="the best of so many counts")
    parser.add_argument("--folder", type=Path, help="on the file system to measure")
    options = parser.parse_args()
    measure(options, "snapshot_0001.hdf5", options.repeat, "output.snapshots=yes", f"output.interval={STEP}")
    measure(options, "checkpoint.hdf5", 3, "checkpoint.interval=0")


if __name__ == "__main__":
    main()
