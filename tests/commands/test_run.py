"""What a run writes, and what it refuses."""

import os
import pty
import subprocess

import h5py
import numpy as np
import pytest
from conftest import ENVIRONMENT, PROGRAM
from galaxy_tools import NBODY, keys, length, load, mean, read_log, write_table

COLLISION = [
    NBODY,
    *keys("galaxy.a", bodies=900, position="-2,0,0", velocity="0.3,0.1,0"),
    *keys("galaxy.b", bodies=600, mass=0.5, radius=0.7, position="3,1,0", type=2),
    "gravity.softening=0,0.05,0.03",
]


def snapshot_times(folder):
    times = []
    for number, path in enumerate(sorted(folder.glob("snapshot_*"))):
        assert path.name == f"snapshot_{number:04}.hdf5"
        with h5py.File(path) as file:
            times.append(file["Header"].attrs["Time"])
    return times


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_diagnostics_match_independent_sums(orbis, ranks):
    orbis("run", *COLLISION, "gravity.kernel=plummer", "time.end=1", ranks=ranks)
    log = read_log(orbis.folder / "output/diagnostics.csv")
    last = {name: column[-1] for name, column in log.items()}
    b = load(orbis.folder / "output/snapshot_0001.hdf5")
    assert np.array_equal(b.id, np.arange(1, 1501))
    softening = np.array([0, 0.05, 0.03])[b.type]
    distances = np.hypot(length(b.x[:, None] - b.x), np.maximum.outer(softening, softening))
    potential = -np.triu(np.outer(b.m, b.m) / distances, 1).sum()
    assert last["potential"] == pytest.approx(potential, rel=3e-5)
    assert last["kinetic"] == pytest.approx(b.m @ length(b.v) ** 2 / 2, rel=1e-13)
    assert last["virial_ratio"] == pytest.approx(b.m @ length(b.v - mean(b, "v")) ** 2 / -potential, rel=3e-5)
    sums = {"momentum": b.m @ b.v, "angular_momentum": b.m @ np.cross(b.x, b.v), "centre": mean(b, "x")}
    for name, expected in sums.items():
        np.testing.assert_allclose([last[f"{name}_{axis}"] for axis in "xyz"], expected, atol=1e-13)
    np.testing.assert_allclose(
        log["energy_error"], (log["energy"] - log["energy"][0]) / -log["energy"][0], atol=1e-15
    )
    assert abs(log["energy_error"]).max() < 3e-4 and np.ptp(log["momentum_x"]) < 1e-4
    assert np.array_equal(read_log(orbis.folder / "output/timing.csv")["time"], log["time"])
    assert 0 < read_log(orbis.folder / "output/force_error.csv")["error_p99"].max() <= 1e-3


@pytest.mark.parametrize(
    ("words", "times"),
    [
        (["output.interval=0.3"], [0, 0.3, 0.6, 3 * 0.3, 1]),
        (["output.interval=0.1", "time.step=0.07"], [*(0.1 * np.arange(10)), 1]),
        (["output.interval=0.37", "time.step=0.1", "time.adaptive=no"], [0, 0.37, 0.74, 1]),
        (["output.times=-1,0,1e-7,0.123,0.124,1,5"], [0, 1e-7, 0.123, 0.124, 1]),
        (["output.interval=7", "time.integrator=verner"], [0, 1]),
    ],
)
def test_snapshots_fall_exactly_on_their_times(orbis, words, times):
    write_table(orbis.folder / "b.txt", [[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 1, 0]], [1, 0])
    orbis("run", "input.file=b.txt", NBODY, "gravity.softening=0.01", "time.end=1", *words)
    assert snapshot_times(orbis.folder / "output") == times
    for number, time in enumerate(times):
        position = load(orbis.folder / f"output/snapshot_{number:04}.hdf5").x[1]
        assert length(position - [np.cos(time), np.sin(time), 0]) < 3e-3


def test_steps_do_not_depend_on_the_end(orbis):
    for end in (0.5, 0.93):
        orbis("run", *COLLISION, "output.interval=0.25", f"time.end={end}", f"output.dir={end}")
    short, long = (load(orbis.folder / f"{end}/snapshot_0002.hdf5") for end in (0.5, 0.93))
    assert np.array_equal(short.x, long.x) and np.array_equal(short.v, long.v)


@pytest.mark.parametrize("method", ["leapfrog", "cash-karp"])
def test_parameters_in_force_repeat_the_run_on_any_thread_count(orbis, method):
    words = [*COLLISION, "galaxy.a.bodies=9000", "time.end=0.1", f"time.integrator={method}"]
    orbis("run", *words, "output.dir=one", ranks=2)
    threads = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    orbis("run", "one/parameters.ini", "output.dir=three", ranks=2, env=threads)
    one, three = (load(orbis.folder / f"{name}/snapshot_0001.hdf5") for name in ("one", "three"))
    assert np.array_equal(one.x, three.x) and np.array_equal(one.v, three.v)
    assert (orbis.folder / "one/diagnostics.csv").read_text() == (
        orbis.folder / "three/diagnostics.csv"
    ).read_text()


def test_diagnostics_have_their_own_interval(orbis):
    orbis("run", *COLLISION, "time.end=1", "time.step=0.1", "output.diagnostics_interval=0.4")
    np.testing.assert_allclose(read_log(orbis.folder / "output/diagnostics.csv")["time"], [0, 0.4, 0.8, 1])


@pytest.mark.parametrize("ranks", [1, 8])
@pytest.mark.parametrize("count", [1, 3, 1000])
def test_bodies_at_one_point_move_as_one(orbis, count, ranks):
    write_table(orbis.folder / "b.txt", np.ones((count, 3)), [1, 2, 3])
    orbis("run", "input.file=b.txt", NBODY, "gravity.softening=0.1", "time.end=2", ranks=ranks)
    np.testing.assert_allclose(load(orbis.folder / "output/snapshot_0001.hdf5").x, [[3, 5, 7]] * count)
    assert abs(read_log(orbis.folder / "output/diagnostics.csv")["energy_error"]).max() < 1e-6


def test_units_change_nothing(orbis):
    size, mass = 3e19, 2e41
    speed = np.sqrt(6.6743e-11 * mass / size)
    sphere = ["galaxy.a.bodies=1000", "time.adaptive=yes"]
    orbis("run", *sphere, NBODY, "gravity.softening=0.05", "time.step=0.25", "time.end=1", "output.dir=nbody")
    si = [
        *keys("galaxy.a", mass=mass, radius=size),
        *keys("time", step=0.25 * size / speed, end=size / speed),
    ]
    orbis("run", *sphere, "units.system=si", *si, f"gravity.softening={0.05 * size}", "output.dir=si")
    plain, scaled = (load(orbis.folder / f"{name}/snapshot_0001.hdf5") for name in ("nbody", "si"))
    assert np.percentile(length(scaled.x / size - plain.x), 99) < 1e-4


@pytest.mark.parametrize("ranks", [1, 3])
def test_another_runs_results_are_never_overwritten(orbis, ranks):
    orbis("run", *COLLISION, "time.end=0.1")
    before = {path: path.read_bytes() for path in (orbis.folder / "output").iterdir()}
    assert "output.dir" in orbis.refusal("run", *COLLISION, "time.end=0.1", "ic.seed=2", ranks=ranks)
    assert {path: path.read_bytes() for path in (orbis.folder / "output").iterdir()} == before


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ([], "time.end"),
        (["time.end=-1"], "time.end"),
        (["time.end=1", "output.dir=file/below"], "file/below"),
        (["time.end=1", "output.interval=1e-9"], "output.interval"),
        (["time.end=1e30"], "time.end"),
        (["time.end=1", "time.precision=quad", "gravity.solver=fmm"], "direct"),
        (["time.end=1", "galaxy.a.bodies=1e13"], "memory|ranks"),
    ],
)
def test_refusals_leave_no_results(orbis, words, named):
    (orbis.folder / "file").touch()
    message = orbis.refusal("run", *COLLISION, *words, ranks=2)
    assert any(name in message for name in named.split("|"))
    assert not list(orbis.folder.glob("output/*"))


def test_progress_is_live_only_on_a_terminal(orbis):
    """Both runs are far too long, and are ended once they have shown their progress."""
    for name, (reader, writer) in {"terminal": pty.openpty(), "log": os.pipe()}.items():
        command = [PROGRAM, "run", *COLLISION, "time.end=1e6", f"output.dir={name}"]
        with subprocess.Popen(
            command, cwd=orbis.folder, env=ENVIRONMENT | dict(os.environ), stderr=writer
        ) as run:
            os.close(writer)
            shown = b""
            while shown.count(b" left") < 2 and run.poll() is None:
                shown += os.read(reader, 4096)
            run.kill()
        os.close(reader)
        assert shown.count(b" left") >= 2 and (b"\r\x1b[K" in shown) == (name == "terminal")


def test_gadgets_galaxies_have_their_known_energy(orbis, data):
    words = [
        "units.system=galactic",
        "gravity.softening=1,1,0.4",
        *keys("time", eta=0.025, step=0.01, end=0.05),
    ]
    orbis("run", f"input.file={data}/gadget2/galaxy_littleendian.dat", *words, ranks=3)
    log = read_log(orbis.folder / "output/diagnostics.csv")
    assert (log["kinetic"][0], log["potential"][0]) == pytest.approx((4.208e5, -7.372e5), rel=3e-4)
    assert abs(log["energy_error"]).max() < 2e-4
