"""What the tests of checkpoints and of faults share."""

import time

import h5py
import numpy as np
from galaxy_tools import NBODY, keys

STOPPED = 75

# No time at all: a job takes its one substep and stops.
ONE_SUBSTEP = "checkpoint.time_limit=1e-9"


def collision(bodies=1500, **more):
    """Individual steps on several levels, with snapshots on the way."""
    return [
        NBODY,
        *keys("galaxy.a", bodies=bodies),
        *keys("galaxy.b", bodies=bodies // 2, model="hernquist", radius=0.5),
        *keys("orbit", pericentre=0.5, separation=2),
        *keys("time", end=0.5, step=0.125),
        "output.interval=0.25",
        *(f"{key.replace('_', '.', 1)}={value}" for key, value in more.items()),
    ]


def stop_after(orbis, substeps, *words, **options):
    for _ in range(substeps):
        orbis("run", *words, ONE_SUBSTEP, status=STOPPED, **options)


def contents(path):
    """A snapshot's time and the bytes of its bodies, in the file's own order."""
    with h5py.File(path) as file:
        groups = [name for name in file if name.startswith("PartType")]
        found = {f"{g}/{name}": data[...].tobytes() for g in groups for name, data in file[g].items()}
        return found | {"time": file["Header"].attrs["Time"]}


def results(folder):
    """All of a run's output that does not depend on the clock."""
    logs = {path.name: path.read_text() for path in folder.glob("*.csv") if path.stem in EXACT_LOGS}
    frames = {path.name: path.read_bytes() for path in folder.glob("frames/*.png")}
    return {path.name: contents(path) for path in folder.glob("snapshot_*")} | logs | frames


EXACT_LOGS = ("diagnostics", "force_error", "galaxies")


def assert_same_results(folder, other):
    ours, theirs = results(folder), results(other)
    assert sorted(ours) == sorted(theirs) and "snapshot_0001.hdf5" in ours
    assert [name for name in ours if ours[name] != theirs[name]] == []
    assert np.array_equal(column(folder / "timing.csv"), column(other / "timing.csv"))


def column(path, name="time"):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True)[name])


def snapshot_times(folder):
    return [contents(path)["time"] for path in sorted(folder.glob("snapshot_*.hdf5"))]


def every_byte(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for(condition, process):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.001)
