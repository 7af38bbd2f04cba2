"""Kills, full disks, damaged checkpoints and rival jobs lose nothing."""

import ctypes
import os
import random
import shlex
import signal
import subprocess
import threading
import time
from pathlib import Path

import h5py
import pytest
from conftest import ENVIRONMENT
from resume_tools import (
    STOPPED,
    assert_same_results,
    collision,
    contents,
    every_byte,
    stop_after,
    wait_for,
)


def checkpoint_stamp(folder):
    try:
        return (folder / "checkpoint.hdf5").stat().st_mtime_ns
    except FileNotFoundError:
        return None


def ranks_of(process):
    children = " ".join(path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/children"))
    return [int(child) for child in children.split()] or [process.pid]


def test_what_a_killed_writer_left_is_no_obstacle(orbis):
    """Open MPI's semaphore for a file's name, still held, and the half-written file."""
    name, libc = f"held{os.getpid()}.hdf5", ctypes.CDLL(None)
    semaphore = f"OMPIO_{name}.partial".encode()
    (orbis.folder / f"{name}.0123abcd.partial").write_text("half a file")
    (orbis.folder / f"{name}.0123abcd.partial.locktest.0").touch()
    (orbis.folder / f"{name}.mine.partial").write_text("the user's")
    libc.sem_open(semaphore, os.O_CREAT, 0o644, 0)
    try:
        orbis("ic", "units.system=nbody", "galaxy.a.bodies=100", "-o", name)
    finally:
        libc.sem_unlink(semaphore)
    assert sorted(path.name for path in orbis.folder.glob("held*")) == [name, f"{name}.mine.partial"]


@pytest.mark.parametrize("ranks, kills", [(1, 70), (2, 30)])
def test_killed_at_random_moments(orbis, ranks, kills):
    """The run writes nearly all the time, and a third of the kills wait for a file to be half written."""
    draw, folder = random.Random(ranks), orbis.folder / "output"
    words = collision(bodies=300, output_interval=0.125, time_end=1000)
    stop_after(orbis, 1, *words, ranks=ranks)
    within_writes = 0
    for kill in range(kills):
        stale = set(folder.glob(".lock*"))
        process = orbis.start("run", *words, "checkpoint.interval=0", ranks=ranks)
        wait_for(lambda stale=stale: set(folder.glob(".lock*")) - stale, process)
        victims = ranks_of(process)
        if kill % 5 < 4:  # the others may fall within the resuming itself
            before = checkpoint_stamp(folder)
            wait_for(lambda before=before: checkpoint_stamp(folder) != before, process)
        time.sleep(draw.uniform(0, 0.03))
        if kill % 3 == 0:
            wait_for(lambda: any(folder.glob("*.hdf5.*.partial")), process)
        for victim in victims if kill % 2 else [draw.choice(victims)]:
            os.kill(victim, signal.SIGKILL)
        said = process.communicate(timeout=60)[1]
        assert "damaged" not in said and "orbis: " not in said
        within_writes += any(folder.glob("*.hdf5.*.partial"))
        for path in sorted(folder.glob("snapshot_*.hdf5"))[-2:]:
            assert len(contents(path)["PartType1/ParticleIDs"]) == 8 * 450
    assert within_writes >= kills / 10
    end = f"time.end={0.125 * (len(list(folder.glob('snapshot_*.hdf5'))) + 1)}"
    assert "Resuming" in orbis("run", *words, end, ranks=ranks).stderr
    orbis("run", *words, end, "output.dir=whole", ranks=ranks)
    assert_same_results(folder, orbis.folder / "whole")
    assert not [*folder.glob("*.partial"), *folder.glob(".lock*")]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_full_disk_stops_the_run_and_more_room_resumes_it(orbis, ranks):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("cannot make a mount namespace for a small disk")
    words = collision(output_interval=0.125, time_end=1.5)
    command = shlex.join(
        map(str, orbis.command(["run", *words, "checkpoint.interval=0", "output.dir=disk"], ranks))
    )
    script = (
        f"mkdir disk && mount -t tmpfs -o size=1600k none disk && {command}; s=$?; cp -r disk output; exit $s"
    )
    failed = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script],
        cwd=orbis.folder,
        env=ENVIRONMENT | dict(os.environ),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert failed.returncode == 1 and "No space left" in failed.stderr, failed.stderr
    assert not list(orbis.folder.glob("output/*.partial"))
    assert "Resuming" in orbis("run", *words, ranks=ranks).stderr
    orbis("run", *words, "output.dir=whole", ranks=ranks)
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")


def flip_bit(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 4
    path.write_bytes(data)


def flip_within(path, dataset):
    with h5py.File(path) as file:
        offset = file[dataset].id.get_offset() + file[dataset].size // 2
    flip_bit(path, offset)


DAMAGE = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "empty": lambda path: os.truncate(path, 0),
    "structure": lambda path: flip_bit(path, 60),
    "position": lambda path: flip_within(path, "Bodies/x"),
    "late column": lambda path: flip_within(path, "Bodies/trend"),
    "parameters": lambda path: flip_within(path, "State/keys.in_force"),
    "integrator": lambda path: flip_within(path, "State/integrator.stride"),
}


@pytest.mark.parametrize("kind, ranks", [*((kind, 1) for kind in DAMAGE), ("position", 2)])
def test_a_damaged_checkpoint_gives_way_to_the_older_one(orbis, kind, ranks):
    words, folder = collision(bodies=300), orbis.folder / "output"
    orbis("run", *words, "output.dir=whole", ranks=ranks)
    stop_after(orbis, 1, *words, ranks=ranks)
    orbis("run", *words, "time.max_steps=3", ranks=ranks)
    DAMAGE[kind](folder / "checkpoint.hdf5")
    said = orbis("run", *words, ranks=ranks).stderr
    assert (
        "checkpoint.hdf5 is damaged" in said and "Using the older checkpoint" in said and "Resuming" in said
    )
    assert_same_results(folder, orbis.folder / "whole")
    assert "damaged" not in orbis("run", *words, "time.end=0.625", ranks=ranks).stderr


def test_a_run_whose_only_checkpoint_is_damaged_begins_again(orbis):
    words = collision(bodies=300)
    orbis("run", *words, "output.dir=whole")
    stop_after(orbis, 1, *words)
    DAMAGE["position"](orbis.folder / "output/checkpoint.hdf5")
    assert "begins again" in orbis("run", *words).stderr
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")


def test_with_both_checkpoints_damaged_nothing_is_touched(orbis):
    stop_after(orbis, 2, *collision(bodies=300))
    for path in orbis.folder.glob("output/checkpoint*"):
        DAMAGE["position"](path)
    before = every_byte(orbis.folder)
    assert "no checkpoint that can be read" in orbis.refusal("run", *collision(bodies=300))
    assert every_byte(orbis.folder) == before


ENDLESS = collision(bodies=20, time_end=1e6, output_interval=1e5)


def test_of_jobs_that_start_together_one_gets_the_folder(orbis):
    jobs = [orbis.start("run", *ENDLESS) for _ in range(3)]
    while sum(job.poll() is None for job in jobs) > 1:
        time.sleep(0.05)
    for job in jobs:
        job.terminate()
    said = [job.communicate(timeout=60)[1] for job in jobs]
    assert sorted(job.returncode for job in jobs) == [2, 2, STOPPED]
    assert sum("another job is writing" in text for text in said) == 2


def test_a_lock_from_another_node_holds_while_it_is_touched(orbis):
    lock = orbis.folder / "output/.lock.1.4242.1.elsewhere"
    lock.parent.mkdir()
    lock.touch()
    silenced = threading.Event()

    def keep_touching():
        while not silenced.wait(0.05):
            lock.touch()

    heart = threading.Thread(target=keep_touching)
    heart.start()
    try:
        assert "process 4242 on elsewhere" in orbis.refusal("run", *collision(bodies=20))
    finally:
        silenced.set()
        heart.join()
    assert "Finished" in orbis("run", *collision(bodies=20)).stderr and not lock.exists()


def test_a_job_that_has_lost_its_lock_stops_writing(orbis):
    process = orbis.start("run", *ENDLESS)
    wait_for((orbis.folder / "output/snapshot_0000.hdf5").exists, process)
    next(orbis.folder.glob("output/.lock*")).unlink()
    assert "taken over" in process.communicate(timeout=60)[1] and process.returncode == 1
    assert not (orbis.folder / "output/checkpoint.hdf5").exists()


@pytest.mark.parametrize("library", ["ompio", "romio321"])
def test_small_chunks_of_messages_and_writes_change_nothing(orbis, library):
    words, options = collision(), dict(ranks=3, env={"OMPI_MCA_io": library})
    orbis("run", *words, "output.dir=whole", **options)
    stop_after(orbis, 1, *words, "mpi.chunk_bytes=4097", **options)
    orbis("run", *words, "mpi.chunk_bytes=4097", **options)
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")
