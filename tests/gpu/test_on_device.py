"""Whole commands on a GPU, emulated or real. The Check suites are beside $ORBIS."""

import os
from pathlib import Path

import numpy as np
import pytest
import test_forces
from conftest import REPOSITORY
from galaxy_tools import NBODY, keys, length, load, read_log, write_table
from resume_tools import collision, stop_after
from test_resuming import check_resumes_exactly

BUILT = Path(os.environ["ORBIS"]).resolve().parent
GPU = "gravity.device=gpu"
HALO = {"background.halo.model": "hernquist", "background.halo.mass": 2, "background.halo.radius": 1}


def short_collision(**more):
    return [*collision(400, **more), "time.end=0.25", "output.interval=0.125"]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("suite", ["test_gpu", "test_gpu_mesh"])
def test_the_solver(orbis, monkeypatch, ranks, suite):
    launcher = orbis.command([], ranks)[:-1]
    monkeypatch.setattr(orbis, "command", lambda *_: [*launcher, BUILT / suite])
    assert "100%" in orbis(timeout=600).stdout


@pytest.mark.parametrize("seed", [0, 5, 10])
def test_random_clumps(orbis, seed):
    test_forces.test_random_clumps_keep_the_promise_in_each_type(orbis, seed)


@pytest.mark.parametrize(
    ("ranks", "more"),
    [
        (1, dict(render_interval=0.25, render_width=64, render_height=64)),
        (2, HALO),
        (
            1,
            HALO
            | {
                "background.halo.mass": 1e9,
                "background.halo.radius": 1e4,
                "galaxy.a.mass": 1e-9,
                "galaxy.b.mass": 1e-9,
            },
        ),
    ],
)
def test_resident_runs_resume_bit_for_bit(orbis, ranks, more):
    """In the last, the bodies' own forces are mostly lost in rounding beside the background's."""
    check_resumes_exactly(orbis, [*short_collision(**more), GPU], 2, ranks=ranks)


@pytest.mark.parametrize(
    "more",
    [
        {},
        dict(time_integrator="rk4", time_adaptive="no"),
        dict(gravity_solver="direct"),
        HALO,
    ],
    ids=["leapfrog", "rk4", "direct", "background"],
)
def test_a_run_may_change_device_and_still_follows_the_cpu(orbis, more):
    words = short_collision(**more)
    orbis("run", *words, "gravity.device=cpu", "output.dir=cpu")
    stop_after(orbis, 1, *words, "gravity.device=cpu")
    assert ", device 0" in orbis("run", *words, GPU).stderr
    ours, theirs = (load(orbis.folder / name / "snapshot_0002.hdf5") for name in ["output", "cpu"])
    assert np.array_equal(ours.galaxy, theirs.galaxy) and np.array_equal(ours.m, theirs.m)
    assert np.percentile(length(ours.v - theirs.v), 99) < 1e-3 and length(ours.x - theirs.x).max() < 1e-3
    energies = [read_log(orbis.folder / name / "diagnostics.csv")["potential"] for name in ["output", "cpu"]]
    np.testing.assert_allclose(*energies, rtol=1e-4)


@pytest.mark.parametrize(("ranks", "more"), [(1, {}), (3, HALO)])
def test_diagnostics_that_stay_on_the_device_match_the_snapshot(orbis, ranks, more):
    orbis("run", *short_collision(**more), GPU, ranks=ranks)
    words = [
        "input.file=output/snapshot_0002.hdf5",
        "gravity.softening=0.1",
        "time.end=0.25",
        "output.dir=cpu",
    ]
    orbis("run", *words, "gravity.device=cpu")
    ours, theirs = (read_log(orbis.folder / name / "galaxies.csv") for name in ["output", "cpu"])
    assert {name: ours[name][-1] for name in ours} == pytest.approx(
        {name: theirs[name][0] for name in ours}, rel=1e-12
    )
    bodies = load(orbis.folder / "output/snapshot_0002.hdf5")
    log = read_log(orbis.folder / "output/diagnostics.csv")
    assert log["kinetic"][-1] == pytest.approx(bodies.m @ length(bodies.v) ** 2 / 2, rel=1e-13)
    spin = bodies.m @ np.cross(bodies.x, bodies.v)
    assert log["angular_momentum_z"][-1] == pytest.approx(spin[2], rel=1e-12)
    assert abs(log["energy_error"]).max() < 1e-3


def test_a_tight_binary_goes_to_the_host_as_an_inner_system(orbis):
    """It needs 2^9 steps for each of the others', which would take minutes here if all drifted with it."""
    random = np.random.default_rng(1)
    apart, mass = 1e-3, 1 / 2100
    x, v = random.normal(size=(2100, 3)), np.zeros((2100, 3))
    x[1], v[1] = x[0] + [apart, 0, 0], [0, np.sqrt(2 * mass / apart), 0]
    write_table(orbis.folder / "bodies.txt", x, v, mass, np.r_[2, 2, np.ones(2098)])
    words = ["input.file=bodies.txt", NBODY, "gravity.softening=0,0.3,1e-4", GPU]
    orbis("run", *words, *keys("time", step=0.03, end=0.03))
    bodies = load(orbis.folder / "output/snapshot_0001.hdf5")
    log = read_log(orbis.folder / "output/diagnostics.csv")
    assert length(bodies.x[1] - bodies.x[0]) == pytest.approx(apart, rel=0.02)
    assert log["step_size"][-1] <= 0.03 / 256 and length(bodies.x[0] - x[0]) > 10 * apart


def test_a_step_that_is_too_short_names_its_body(orbis):
    words = ["run", *short_collision(time_min_step=0.1)]
    on_gpu = orbis.refusal(*words, GPU, status=1)
    assert "time.min_step" in on_gpu
    assert on_gpu[:40] == orbis.refusal(*words, "gravity.device=cpu", "output.dir=cpu", status=1)[:40]


def test_a_force_that_overflows_names_its_body(orbis):
    x = np.random.default_rng(1).normal(size=(600, 3))
    x[:2] = [[0, 0, 0], [1e-23, 0, 0]]
    write_table(orbis.folder / "bodies.txt", x)
    assert "overflows" in orbis.refusal("forces", "bodies.txt", NBODY, "gravity.softening=0", GPU, status=1)


def test_a_box_on_the_gpu_follows_the_cpu_and_resumes_bit_for_bit(orbis):
    words = [
        REPOSITORY / "ics/cosmic_web.ini",
        "ic.lattice=10",
        "box.size=10",
        "time.end_redshift=14",
        "output.redshifts=25",
    ]
    orbis("run", *words, "gravity.device=cpu", "output.dir=cpu")
    check_resumes_exactly(orbis, [*words, GPU], 2)
    ours, theirs = (load(orbis.folder / name / "snapshot_0002.hdf5") for name in ["output", "cpu"])
    assert length(ours.v - theirs.v).max() < 3e-3 * length(theirs.v).max()


def test_quad_precision_is_refused_on_the_gpu(orbis):
    assert "quad" in orbis.refusal("run", *collision(12, time_precision="quad"), GPU)
