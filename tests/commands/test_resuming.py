"""The same command again resumes a run, and gives what an unbroken run gives."""

import shutil
import signal
import time

import h5py
import numpy as np
import pytest
from conftest import REPOSITORY
from galaxy_tools import NBODY, keys, load
from resume_tools import (
    ONE_SUBSTEP,
    STOPPED,
    assert_same_results,
    collision,
    column,
    every_byte,
    snapshot_times,
    stop_after,
    wait_for,
)

INTEGRATORS = """euler euler-cromer rk4 adams1 adams2 adams3 adams4 adams5 cash-karp dormand-prince verner
    fehlberg trapezoid lobatto gauss-legendre""".split()


def check_resumes_exactly(orbis, words, stops, ranks=1):
    orbis("run", *words, "output.dir=whole", ranks=ranks)
    stop_after(orbis, stops, *words, ranks=ranks)
    assert "Resuming" in orbis("run", *words, ranks=ranks).stderr
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")


def test_a_run_that_stops_after_every_substep_is_the_same_run(orbis):
    """So stops fall within strides, on snapshots and on frames."""
    words = collision(render_interval=0.125, render_width=64, render_height=64, output_potential="yes")
    orbis("run", *words, "output.dir=whole")
    substeps = 1
    while orbis.start("run", *words, ONE_SUBSTEP).wait() == STOPPED:
        substeps += 1
    assert substeps >= 12
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")
    assert len(list(orbis.folder.glob("output/frames/*"))) == 5


def test_several_ranks_resume_bit_for_bit(orbis):
    check_resumes_exactly(orbis, collision(), 3, ranks=3)


def test_ranks_that_lend_their_bodies_resume_bit_for_bit(orbis):
    """The short steps are all in a dense galaxy, and the long ones in another, far away."""
    words = [
        NBODY,
        "galaxy.a.bodies=6000",
        *keys("galaxy.b", bodies=2000, radius=0.2),
        "gravity.softening=0.05",
    ]
    words += [*keys("orbit", pericentre=5, separation=30), *keys("time", end=0.125, step=0.125)]
    check_resumes_exactly(orbis, [*words, "output.interval=0.125", "mpi.loans=yes"], 2, ranks=3)
    assert max(column(orbis.folder / "whole/levels.csv", "imbalance")) < 1.35  # 2 without loans


@pytest.mark.parametrize(
    "more",
    [
        dict(gravity_solver="tree"),
        dict(gravity_solver="direct"),
        dict(time_adaptive="no"),
        dict(time_integrator="adams3"),
        dict(time_integrator="cash-karp", time_tolerance=1e-5),
        dict(bodies=12, time_precision="quad"),
        dict(bodies=12, time_precision="quad", time_integrator="verner", time_tolerance=1e-14),
    ],
    ids=lambda more: "-".join(map(str, more.values())),
)
def test_every_solver_and_precision_resumes_bit_for_bit(orbis, more):
    check_resumes_exactly(orbis, collision(**{"bodies": 300} | more), 2)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_every_integrator_resumes_bit_for_bit(orbis, integrator):
    """Adams methods have their full history by the stop, and the steps are derived."""
    words = [NBODY, "galaxy.a.bodies=20", "gravity.softening=0.01", "time.end=2", "output.interval=1"]
    words.append(f"time.integrator={integrator}")
    orbis("run", *words, "output.dir=whole")
    orbis("run", *words, "time.max_steps=7")
    orbis("run", *words)
    resumed, whole = (load(sorted(orbis.folder.glob(f"{name}/snap*"))[-1]) for name in ("output", "whole"))
    assert np.array_equal(resumed.x, whole.x) and np.array_equal(resumed.v, whole.v)
    assert len(snapshot_times(orbis.folder / "output")) == 4


def test_a_disc_with_an_inner_system_resumes_bit_for_bit(orbis):
    disc = keys("galaxy.d", model="disc", bodies=4000, bulge_mass=0.05, black_hole_mass=0.01)
    check_resumes_exactly(orbis, [NBODY, *disc, "time.end=1", "time.step=0.5", "output.interval=0.5"], 3)


def test_checkpoints_change_nothing(orbis):
    orbis("run", *collision(), "output.dir=whole")
    orbis("run", *collision(), "checkpoint.interval=0")
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")


@pytest.mark.parametrize("integrator", ["leapfrog", "adams3"])
def test_four_ranks_then_three_then_one(orbis, integrator):
    words = collision(time_integrator=integrator)
    orbis("run", *words, "output.dir=whole")
    stop_after(orbis, 1, *words, ranks=4)
    stop_after(orbis, 1, *words, ranks=3)
    assert "written by 3 ranks" in orbis("run", *words).stderr
    resumed, whole = (load(orbis.folder / name / "snapshot_0002.hdf5") for name in ("output", "whole"))
    assert np.array_equal(resumed.id, whole.id) and np.array_equal(resumed.galaxy, whole.galaxy)
    assert np.median(np.abs(resumed.v - whole.v)) < 1e-4 and np.abs(resumed.x - whole.x).max() < 5e-3
    assert list(column(orbis.folder / "output/diagnostics.csv")) == [0, 0.125, 0.25, 0.375, 0.5]


def test_more_ranks_than_bodies_can_take_a_run_over(orbis):
    words = [NBODY, "galaxy.a.bodies=2", "gravity.softening=0.1", "time.end=1", "time.step=0.125"]
    orbis("run", *words, "output.dir=whole")
    stop_after(orbis, 1, *words)
    stop_after(orbis, 1, *words, ranks=3)
    orbis("run", *words, ranks=3)
    resumed, whole = (load(orbis.folder / name / "snapshot_0001.hdf5") for name in ("output", "whole"))
    assert resumed.x == pytest.approx(whole.x, abs=1e-13)


def test_a_finished_run_says_so_and_writes_nothing(orbis):
    orbis("run", *collision(bodies=100))
    before = every_byte(orbis.folder)
    for words in collision(bodies=100), ["output/parameters.ini"]:
        assert "already finished" in orbis("run", *words).stderr
    assert "got as far as 0.5" in orbis.refusal("run", *collision(bodies=100, time_end=0.25))
    assert every_byte(orbis.folder) == before


def test_a_later_end_extends_a_finished_run(orbis):
    orbis("run", *collision(time_end=1), "output.dir=whole")
    orbis("run", *collision())
    orbis("run", *collision(time_end=1))
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")


def test_an_end_at_the_present_time_gets_its_snapshot_and_no_second_row(orbis):
    stop_after(orbis, 1, *collision(bodies=100, time_adaptive="no"))
    orbis("run", *collision(bodies=100, time_adaptive="no", time_end=0.125))
    assert snapshot_times(orbis.folder / "output") == [0, 0.125]
    assert list(column(orbis.folder / "output/diagnostics.csv")) == [0, 0.125]


def test_parameters_ini_resumes_the_folder_that_it_is_in(orbis):
    words = [word for word in collision() if not word.startswith("time.step")]
    orbis("run", *words, "output.dir=whole")
    stop_after(orbis, 1, *words)
    stop_after(orbis, 1, "output/parameters.ini")
    shutil.copytree(orbis.folder / "output", orbis.folder / "copy")
    before = every_byte(orbis.folder / "output")
    orbis("run", "copy/parameters.ini", "checkpoint.time_limit=1e6")
    assert every_byte(orbis.folder / "output") == before
    assert "derived" not in orbis("run", *words).stderr
    for name in "copy", "output":
        assert_same_results(orbis.folder / name, orbis.folder / "whole")


def test_accuracy_and_output_may_change_and_are_logged(orbis):
    orbis("run", *collision(time_end=0.25))
    said = orbis("run", *collision(gravity_accuracy=1e-4, output_interval=0.1)).stderr
    folder = orbis.folder / "output"
    for text in said, (folder / "changes.log").read_text():
        assert "From t = 0.25, gravity.accuracy is 0.0001; it was 0.001" in text
        assert "time.step is 0.1; it was 0.125" in text
    assert "accuracy = 0.0001" in (folder / "parameters.ini").read_text()
    assert snapshot_times(folder) == pytest.approx([0, 0.25, 0.3, 0.4, 0.5])
    assert column(folder / "force_error.csv", "error_p99")[-1] < 1e-4
    assert np.abs(column(folder / "diagnostics.csv", "energy_error")).max() < 1e-3


@pytest.mark.parametrize(
    "change",
    [
        "gravity.softening=0.3",
        "gravity.kernel=plummer",
        "galaxy.a.mass=2",
        "ic.seed=2",
        "orbit.eccentricity=0.5",
        "time.integrator=rk4",
        "units.system=galactic",
    ],
)
def test_a_change_of_the_physics_is_refused_by_name(orbis, change):
    stop_after(orbis, 1, *collision(bodies=100))
    before = every_byte(orbis.folder)
    assert change.split("=")[0] in orbis.refusal("run", *collision(bodies=100), change)
    assert every_byte(orbis.folder) == before


def test_the_input_file_may_move_or_go_but_not_change(orbis):
    words = ["gravity.softening=0.01 kpc", "time.end=20 Myr", "time.step=1 Myr"]
    galaxy = ["units.system=galactic", "galaxy.a.bodies=100"]
    orbis("ic", *galaxy, "-o", "a.hdf5")
    stop_after(orbis, 1, "input.file=a.hdf5", *words)
    assert "gravity.softening" in orbis.refusal(
        "run", "input.file=a.hdf5", *words, "gravity.softening=0.01 pc"
    )
    (orbis.folder / "a.hdf5").rename(orbis.folder / "b.hdf5")
    stop_after(orbis, 1, "input.file=b.hdf5", *words)
    orbis("ic", *galaxy, "ic.seed=2", "-o", "b.hdf5")
    assert "has changed" in orbis.refusal("run", "input.file=b.hdf5", *words)
    (orbis.folder / "b.hdf5").unlink()
    assert "Finished" in orbis("run", "input.file=b.hdf5", *words).stderr


def test_results_without_a_checkpoint_are_left_alone(orbis):
    orbis("run", *collision(bodies=100))
    for path in orbis.folder.glob("output/checkpoint*"):
        path.unlink()
    before = every_byte(orbis.folder)
    assert "another run's" in orbis.refusal("run", *collision(bodies=100))
    assert every_byte(orbis.folder) == before


def test_a_run_without_a_final_checkpoint_is_finished_for_good(orbis):
    words = collision(bodies=100, checkpoint_final="no", output_snapshots="no")
    orbis("run", *words)
    assert not list(orbis.folder.glob("output/snap*"))
    assert "already finished" in orbis("run", *words).stderr
    assert "without a checkpoint of its bodies" in orbis.refusal("run", *words, "time.end=1")


def test_a_snapshot_starts_a_new_run_at_its_own_time(orbis):
    orbis("run", *collision(gravity_softening=0.05))
    words = ["gravity.softening=0.05", "time.end=0.5", "time.step=0.125", "output.dir=again"]
    orbis("run", "input.file=output/snapshot_0001.hdf5", *words)
    assert snapshot_times(orbis.folder / "again") == [0.25, 0.5]
    again, whole = (
        load(orbis.folder / "again/snapshot_0001.hdf5"),
        load(orbis.folder / "output/snapshot_0002.hdf5"),
    )
    assert np.abs(again.x - whole.x).max() < 5e-3


@pytest.mark.parametrize(
    "number, ranks", [(signal.SIGUSR1, 2), (signal.SIGUSR1, 1), (signal.SIGTERM, 1), (signal.SIGINT, 1)]
)
def test_a_signal_stops_a_run_with_a_checkpoint(orbis, number, ranks):
    words = collision(bodies=20, time_end=1e6, output_interval=1e5)
    process = orbis.start("run", *words, ranks=ranks)
    wait_for((orbis.folder / "output/snapshot_0000.hdf5").exists, process)
    process.send_signal(number)
    assert f"on {number.name}" in process.communicate(timeout=60)[1] and process.returncode == STOPPED
    assert "Resuming" in orbis("run", *words, ONE_SUBSTEP, status=STOPPED).stderr


def test_a_run_stops_ahead_of_the_end_that_slurm_gives(orbis):
    orbis("run", *collision(bodies=20), env={"SLURM_JOB_END_TIME": str(int(time.time()))}, status=STOPPED)
    orbis("run", *collision(bodies=20), env={"SLURM_JOB_END_TIME": str(int(time.time()) + 86400)})


def test_frequent_snapshots_hold_one_fair_subsample(orbis):
    disc = keys("galaxy.d", model="disc", bodies=4000, black_hole_mass=0.01)
    output = keys("output", interval=0.002, subsample=0.1, whole_every=3, potential="yes")
    words = [NBODY, *disc, "time.end=0.01", *output]
    stop_after(orbis, 1, *words, ranks=2)
    orbis("run", *words)
    snapshots = [load(path) for path in sorted(orbis.folder.glob("output/snap*"))]
    assert [len(bodies.id) == 4000 for bodies in snapshots] == [True, False, False, True, False, True]
    whole, sample = snapshots[:2]
    assert np.array_equal(sample.id, snapshots[4].id) and 300 < len(sample.id) < 650
    assert sample.m.sum() == pytest.approx(whole.m.sum(), rel=0.15)
    assert sample.m[sample.id == whole.id[whole.m.argmax()]] == pytest.approx([0.01])


def test_a_dry_run_foretells_the_disk_and_makes_nothing(orbis):
    def foretold(*words):
        lines = orbis("run", *words, "--dry-run").stdout.splitlines()
        return {line[:15].strip(): line[15:].split() for line in lines}

    huge = foretold(*collision(bodies=10**11))
    assert float(huge["host memory"][0]) > float(huge["device memory"][0]) > 1e4
    words = collision(bodies=20000, time_end=0.002, output_interval=0.001, time_integrator="rk4")
    needs = foretold(*words)
    assert not list(orbis.folder.iterdir())
    orbis("run", *words)
    snapshots = sum(path.stat().st_size for path in orbis.folder.glob("output/snap*"))
    assert float(needs["snapshots"][0]) == pytest.approx(snapshots / 1e9, rel=0.03)
    checkpoint = (orbis.folder / "output/checkpoint.hdf5").stat().st_size
    assert float(needs["checkpoints"][0]) == pytest.approx(checkpoint / 1e9, rel=0.03)
    assert foretold("input.file=output/snapshot_0001.hdf5", "time.end=1")["bodies"] == ["30000"]


def test_a_checkpoint_of_another_format_is_refused_and_kept(orbis):
    stop_after(orbis, 1, *collision(bodies=20))
    with h5py.File(orbis.folder / "output/checkpoint.hdf5", "r+") as file:
        file["Orbis"].attrs["CheckpointVersion"] = 99
    before = every_byte(orbis.folder)
    assert "format 99" in orbis.refusal("run", *collision(bodies=20))
    assert every_byte(orbis.folder) == before


@pytest.mark.parametrize(("version", "ranks"), [(1, 1), (2, 2)])
def test_the_files_of_each_format_are_still_read(orbis, version, ranks):
    """tests/fixtures/README.md says how they were made."""
    fixtures = REPOSITORY / f"tests/fixtures/format_{version}"
    shutil.copytree(fixtures, orbis.folder / "output")
    words = ["gravity.softening=0.02", "time.end=0.5", "time.step=0.25"]
    timing = orbis.folder / "output/timing.csv"
    phases = "domains,build,moments,exchange,walk,remote_walk,direct,wait,check,integrate,diagnostics,output"
    timing.write_text(f"time,{phases}\n")
    assert "Resuming" in orbis("run", NBODY, "galaxy.a.bodies=600", *words, ranks=ranks).stderr
    assert "it was not set" not in (orbis.folder / "output/changes.log").read_text()
    assert {line.count(",") for line in timing.read_text().splitlines()} == {12}
    assert column(timing)[-1] == 0.5 and column(timing, "integrate")[-1] > 0
    orbis("run", f"input.file={fixtures}/snapshot_0000.hdf5", *words, "output.dir=again")
    resumed, again = (load(orbis.folder / name / "snapshot_0001.hdf5") for name in ("output", "again"))
    assert np.array_equal(resumed.id, again.id) and np.abs(resumed.x - again.x).max() < 2e-3
