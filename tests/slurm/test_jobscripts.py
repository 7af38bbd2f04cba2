"""The job scripts, unedited, under sbatch. The node's GPU is only a name, so they are sent to the CPU."""

import csv

import pytest

SMALL = ["units.system=nbody", "galaxy.a.bodies=300", "time.step=0.125", "time.adaptive=no"]


def log_of(folder, job):
    path = folder / f"slurm-{job}.out"
    return path.read_text() if path.exists() else ""


def rows_of(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def test_a_warning_signal_requeues_a_run_and_scancel_does_not(slurm, tmp_path):
    job = slurm.submit(
        "run_cpu.sbatch", *SMALL, "time.end=1e6", "output.diagnostics_interval=1e3", cwd=tmp_path
    )
    slurm.wait_until(lambda: "Running" in log_of(tmp_path, job))
    slurm("scancel", "--batch", "--signal=USR1", job)  # as --signal does ahead of the time limit
    slurm.wait_until(lambda: slurm.state(job) == "RUNNING" and "Resuming" in log_of(tmp_path, job))
    slurm("scancel", job)
    outcome = slurm.outcome(job)
    assert (outcome["JobState"], outcome["Restarts"]) == ("CANCELLED", "1")
    assert "on SIGUSR1" in log_of(tmp_path, job) and "ranks: 2" in log_of(tmp_path, job)


def test_a_run_requeues_itself_until_it_is_done(slurm, tmp_path):
    words = [*SMALL, "time.end=0.375", "checkpoint.time_limit=1e-9", "gravity.device=cpu"]
    job = slurm.submit("run_gpu.sbatch", *words, cwd=tmp_path)
    outcome = slurm.outcome(job)
    assert (outcome["JobState"], outcome["Restarts"]) == ("COMPLETED", "2"), log_of(tmp_path, job)
    times = [row["time"] for row in rows_of(tmp_path / "output/diagnostics.csv")]
    assert times == ["0", "0.125", "0.25", "0.375"]


def test_a_run_gives_up_after_two_slots_without_progress(slurm, tmp_path):
    stuck = [*SMALL, "time.adaptive=yes", "time.min_step=0.125", "gravity.softening=1e-4", "time.end=1"]
    job = slurm.submit("run_cpu.sbatch", *stuck, cwd=tmp_path)
    outcome = slurm.outcome(job)
    assert (outcome["JobState"], outcome["Restarts"]) == ("FAILED", "1")
    assert "Giving up" in log_of(tmp_path, job)


def test_bad_input_is_not_requeued(slurm, tmp_path):
    outcome = slurm.outcome(slurm.submit("run_cpu.sbatch", *SMALL, cwd=tmp_path))
    assert (outcome["ExitCode"], outcome["Restarts"]) == ("2:0", "0")


@pytest.mark.parametrize("kind, bodies", [("strong", ["2048", "2048"]), ("weak", ["2048", "4096"])])
def test_a_study_covers_its_allocation(slurm, tmp_path, kind, bodies):
    job = slurm.submit(f"{kind}_scaling.sbatch", cwd=tmp_path, BODIES="2048", REPEATS="2")
    assert slurm.outcome(job)["JobState"] == "COMPLETED", log_of(tmp_path, job)
    rows = rows_of(tmp_path / f"{kind}_scaling_cpu_{job}/scaling.csv")
    assert [(row["bodies"], row["ranks"], row["repeats"]) for row in rows] == [
        (bodies[0], "1", "2"),
        (bodies[1], "2", "2"),
    ]


def test_a_gpu_study_has_a_rank_for_each_gpu(slurm, tmp_path):
    variables = dict(DEVICE="gpu", BODIES="2048", REPEATS="1", RESULTS="study")
    job = slurm.submit(
        "strong_scaling.sbatch",
        "gravity.device=cpu",
        cwd=tmp_path,
        options=["--gpus-per-node=1"],
        **variables,
    )
    assert slurm.outcome(job)["JobState"] == "COMPLETED", log_of(tmp_path, job)
    assert [(row["ranks"], row["threads"]) for row in rows_of(tmp_path / "study/scaling.csv")] == [("1", "2")]
