"""What a job says about its cores and its cost, and what `orbis scaling` makes of that."""

import csv
import os
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import ENVIRONMENT, PROGRAM, REPOSITORY
from resume_tools import collision, column

CORES = sorted(os.sched_getaffinity(0))


def rows_of(path):
    with open(path) as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def write_job(folder, bodies, ranks, seconds):
    folder.mkdir(parents=True)
    job = dict(bodies=bodies, nodes=2, ranks=ranks, threads=4, job_seconds=1800, steps=2, seconds=seconds)
    job |= dict(walk=seconds / 2, imbalance=1.25, bytes_sent=600, collective_bytes=400, peak_memory=1e9)
    (folder / "jobs.csv").write_text(f"{','.join(job)}\n{','.join(map(str, job.values()))}\n")


def test_efficiency_is_of_the_median_repeat_in_strong_and_weak_scaling(orbis):
    jobs = [(1000, 8, 5), (1000, 2, 16), (1000, 8, 50), (1000, 8, 4), (8000, 16, 32)]
    for number, job in enumerate(jobs):
        write_job(orbis.folder / "study" / str(number), *job)
    table = orbis("scaling", "study", ranks=2).stdout
    rows = rows_of(orbis.folder / "scaling.csv")
    figures = [
        [row[name] for name in ("ranks", "repeats", "speedup", "efficiency", "node_hours")] for row in rows
    ]
    assert figures == [[2, 1, 1, 1, 1], [8, 3, 3.2, 0.8, 3], [16, 1, 4, 0.5, 1]]
    assert [rows[1][name] for name in ("seconds_per_step", "walk", "bytes_exchanged")] == [2.5, 1.25, 500]
    assert rows[1]["mesh"] == 0
    assert "3.20" in table and "Speed-up" in "".join(
        ElementTree.parse(orbis.folder / "scaling.svg").getroot().itertext()
    )


def test_a_folder_without_runs_is_refused(orbis):
    assert "jobs.csv" in orbis.refusal("scaling", ".")
    assert "usage" in orbis.refusal("scaling")


def test_a_job_accounts_for_its_time_and_its_levels(orbis):
    orbis("run", *collision(), ranks=2)
    (job,) = rows_of(orbis.folder / "output/jobs.csv")
    phases = (orbis.folder / "output/timing.csv").read_text().split("\n")[0].split(",")[1:]
    assert sum(job[phase] for phase in phases) == pytest.approx(job["seconds"], rel=1e-6)
    assert (job["steps"], job["ranks"], job["nodes"], job["most_neighbours"]) == (3, 2, 1, 1)
    assert job["bytes_sent"] > 0 and job["imbalance"] >= 1
    levels = orbis.folder / "output/levels.csv"
    assert column(levels, "substeps").sum() == job["substeps"] and column(levels, "active_bodies")[0] == 2250


def test_a_study_runs_without_slurm(orbis):
    variables = dict(ORBIS=str(PROGRAM), BODIES="1024", REPEATS="1", RANKS_PER_NODE="2", RESULTS="study")
    script = REPOSITORY / "jobscripts/weak_scaling.sbatch"
    subprocess.run(
        [script], cwd=orbis.folder, env=ENVIRONMENT | dict(os.environ) | variables, check=True, timeout=120
    )
    assert [row["bodies"] for row in rows_of(orbis.folder / "study/scaling.csv")] == [1024, 2048]
    assert [rows_of(path)[0]["steps"] for path in orbis.folder.glob("study/*/jobs.csv")] == [5, 5]


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
def test_idle_and_crowded_cores_are_reported(orbis):
    options = dict(preexec_fn=lambda: os.sched_setaffinity(0, CORES[:1]), env={"OMP_NUM_THREADS": "2"})
    said = orbis("run", *collision(bodies=20), **options).stderr
    assert f"rank 0 on {CORES[0]}\n" in said and "cores idle" in said and "more threads than cores" in said


@pytest.mark.parametrize("places", [{}, {"OMP_PLACES": "threads"}])
def test_unbound_ranks_share_the_cores_out(orbis, places):
    environment = ENVIRONMENT | dict(os.environ) | places | {"OMPI_MCA_hwloc_base_binding_policy": "none"}
    del environment["OMP_NUM_THREADS"]
    command = orbis.command(["run", *collision(bodies=20)], 2)
    said = subprocess.run(command, cwd=orbis.folder, env=environment, capture_output=True, text=True).stderr
    assert f"threads each: {max(1, len(CORES) // 2)}," in said
