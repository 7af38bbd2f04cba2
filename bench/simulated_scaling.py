#!/usr/bin/env python3
"""Scaling on a simulated cluster: the real program, with every rank in one process under SimGrid's SMPI.

Computing takes the least processor time that it takes here in some repeats, divided by --speed. There is one
rank a node. A message costs its sender an overhead and the time of its bytes on the wire, and arrives after
the latency; switches never congest. Collectives are made of such messages, as in MPI libraries.

    make simulated && bench/simulated_scaling.py weak 65536 --ranks 8 64 -o weak
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]

PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-{last}" speed="1Gf"
           bw="1000000Tbps" lat="{latency}us" sharing_policy="SPLITDUPLEX"/>
</platform>
"""

MESSAGE_OVERHEAD = 5e-7

SETTINGS = {
    "smpi/host-speed": "1Gf",
    # The links only delay, and senders pay for bandwidth, so that no flows need sharing out.
    "network/model": "CM02",
    "network/TCP-gamma": "1e15",
    "network/crosstraffic": "0",
    "surf/precision": "1e-9",
    "smpi/send-is-detached-thresh": "0",  # SimGrid 3.32 slows down with every detached send
    # Both are left to simulated_clock.c.
    "smpi/simulate-computation": "no",
    "smpi/privatization": "no",
    "smpi/test": "0",
    "smpi/wtime": "0",
    "smpi/iprobe": "0",
    "smpi/allreduce": "rdb",
    "smpi/allgather": "bruck",
    "smpi/allgatherv": "mpich_rdb",
    "smpi/alltoall": "bruck",
    "smpi/bcast": "binomial_tree",
    "smpi/barrier": "ompi_bruck",
}

# The ranks share one heap. If it shrank, each would pay for faulting in the pages that another had freed.
# Its pages are huge, since one TLB serves them all. Start-up is not timed, and rather saves memory.
TIMED_HEAP = {"trim_threshold": 1 << 40, "mmap_max": 0, "hugetlb": 1}
LEAN_HEAP = {"mmap_threshold": 1 << 18, "mmap_max": 50000}


def collision(bodies: int) -> list[str]:
    return [f"{REPOSITORY}/jobscripts/study.ini", *(f"galaxy.{name}.bodies={bodies // 2}" for name in "ab")]


def box(bodies: int) -> list[str]:
    side = round(bodies ** (1 / 3))
    return [f"{REPOSITORY}/bench/box_study.ini", f"ic.lattice={side}", f"box.size={side}"]


PROBLEMS = {"collision": collision, "box": box}


def launcher(options: argparse.Namespace, ranks: int, scratch: Path) -> list[str]:
    platform = PLATFORM.format(last=ranks - 1, latency=options.microseconds / 2)
    (scratch / "platform.xml").write_text(platform)
    (scratch / "hosts").write_text("".join(f"node{rank}\n" for rank in range(ranks)))
    sending = f"0:{MESSAGE_OVERHEAD}:{8e-9 / options.gigabits}"
    settings = SETTINGS | {"smpi/os": sending, "smpi/ois": sending, "smpi/tmpdir": str(scratch)}
    return [
        *("smpirun", "-np", str(ranks), "-platform", f"{scratch}/platform.xml"),
        *("-hostfile", f"{scratch}/hosts", "--log=root.thres:error"),
        *(f"--cfg={key}:{value}" for key, value in settings.items()),
        f"{options.build}/simulated/orbis.so",
    ]


def simulate(options: argparse.Namespace, ranks: int, scratch: Path) -> None:
    """Starts up once, and then repeats the same steps from a checkpoint."""
    bodies = options.bodies * (ranks if options.kind == "weak" else 1)
    name = f"{bodies}_bodies_{ranks}_ranks"
    folder, start, times = options.output / name, (options.starts or scratch) / name, scratch / "times"
    if (folder / "jobs.csv").exists():
        return

    def run(heap: dict[str, int], *keys: str) -> None:
        problem = [*PROBLEMS[options.problem](bodies), f"output.dir={folder}", *keys, *options.set]
        environment = {
            "OMP_NUM_THREADS": "1",
            "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{key}={value}" for key, value in heap.items()),
            "SIMULATED_SPEED": str(options.speed),
            "SIMULATED_STATE": str(start),
            "SIMULATED_TIMES": str(times),
        }
        command = [*launcher(options, ranks, scratch), "run", *problem]
        subprocess.run(command, env=os.environ | environment, check=True)

    times.mkdir()
    if not (start / "run").exists():
        start.mkdir(parents=True, exist_ok=True)
        run(LEAN_HEAP, "time.max_steps=1", "checkpoint.final=yes")
        (folder / "jobs.csv").unlink()
        (folder / "levels.csv").unlink()
        shutil.move(folder, start / "run")
        shutil.rmtree(times)
        times.mkdir()
    for _ in range(options.repeats):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(start / "run", folder)
        run(TIMED_HEAP, f"time.max_steps={options.steps + 2}")
    shutil.move(times, folder)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=["weak", "strong"])
    parser.add_argument("bodies", type=int, help="for each rank if weak, and in all if strong")
    parser.add_argument("--problem", choices=PROBLEMS, default="collision")
    parser.add_argument("--ranks", type=int, nargs="+", default=[8, 64, 256, 1024], help="powers of two")
    parser.add_argument("--steps", type=int, default=2, help="that are measured, after two that are not")
    parser.add_argument("--repeats", type=int, default=4, help="of those steps, to filter the host's noise")
    parser.add_argument("--starts", type=Path, help="a folder that keeps each start-up for later studies")
    parser.add_argument("--speed", type=float, default=1, help="of a rank, in cores of this machine")
    parser.add_argument("--gigabits", type=float, default=100, help="a second, out of each node")
    parser.add_argument("--microseconds", type=float, default=1, help="from one node to another")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="such as time.adaptive=yes")
    parser.add_argument("--build", type=Path, default=REPOSITORY / "build")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder; finished points are kept")
    options = parser.parse_args()
    for ranks in options.ranks:
        with tempfile.TemporaryDirectory() as scratch:
            simulate(options, ranks, Path(scratch))
    table = ["scaling", options.output, "-o", options.output / "scaling.csv"]
    subprocess.run([options.build / "orbis", *table], check=True)


if __name__ == "__main__":
    main()
