"""Builds and installs as a user would. $INSTALL_CFLAGS=-Og makes that quick."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ORBIS"]).resolve().parent
TARBALL = Path(os.environ["TARBALL"]).resolve()
CFLAGS = f"CFLAGS={os.environ.get('INSTALL_CFLAGS', '-O3')} -Werror"
OURS = ("ORBIS", "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "NVCC")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in OURS}


def call(*words, cwd, status=0, **variables):
    environment = ENVIRONMENT | {"OMP_NUM_THREADS": "1"} | variables
    process = subprocess.run(
        list(map(str, words)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=900
    )
    assert process.returncode == status, process.stderr
    return process


def rows_of(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def unpack(folder):
    call("tar", "-xf", TARBALL, cwd=folder)
    return folder / TARBALL.name.removesuffix(".tar.gz")


def assert_works(prefix, folder):
    """An example, and a user's own copy of a job script."""
    small = ["galaxy.blue.bodies=400", "galaxy.gold.bodies=400", "time.end=0.5"]
    example = prefix / "share/orbis/ics/demo.ini"
    call("mpirun", "-np", 2, prefix / "bin/orbis", "run", example, *small, cwd=folder)
    last = rows_of(folder / "output/diagnostics.csv")[-1]
    assert float(last["time"]) == 0.5 and abs(float(last["energy_error"])) < 1e-3

    script = shutil.copy(prefix / "share/orbis/jobscripts/strong_scaling.sbatch", folder)
    study = dict(BODIES="1024", RANK_COUNTS="1 2", RANKS_PER_NODE="2", REPEATS="1", STEPS="2")
    call(script, cwd=folder, RESULTS="study", **study)
    assert [row["ranks"] for row in rows_of(folder / "study/scaling.csv")] == ["1", "2"]


def test_the_tarball_installs_with_clang_and_without_python(tmp_path):
    source, prefix, stage = unpack(tmp_path), tmp_path / "it's R&D", tmp_path / "stage"
    words = [f"PREFIX={prefix}", f"DESTDIR={stage}", "PYTHON=false", "NVCC=", CFLAGS]
    assert call("make", "install", *words, cwd=source, OMPI_CC="clang", MPICH_CC="clang").stderr == ""
    assert not prefix.exists()
    (stage / prefix.relative_to("/")).rename(prefix)
    assert not files_in(stage)
    shutil.rmtree(source)
    assert_works(prefix, tmp_path)


def test_a_clone_installs_with_gcc(tmp_path):
    call("git", "clone", "-q", REPOSITORY, "source", cwd=tmp_path)
    source = tmp_path / "source"
    words = ["PREFIX=~/opt", "NVCC=", CFLAGS]
    assert call("make", "install", *words, cwd=source, HOME=str(tmp_path), OMPI_CC="gcc").stderr == ""
    assert call("git", "status", "--porcelain", cwd=source).stdout == ""
    shutil.rmtree(source)
    assert_works(tmp_path / "opt", tmp_path)


def test_uninstall_removes_only_what_was_installed(tmp_path):
    call("scripts/install", "add", "", tmp_path, BUILD, cwd=REPOSITORY)
    assert files_in(tmp_path) > {
        "bin/orbis",
        "share/man/man1/orbis.1",
        "share/bash-completion/completions/orbis",
        "share/doc/orbis/docs/parameters.md",
    }
    (tmp_path / "share/orbis/ics/mine.ini").touch()
    call("make", "uninstall", f"PREFIX={tmp_path}", cwd=REPOSITORY)
    assert files_in(tmp_path) == {"share/orbis/ics/mine.ini"}


def test_an_edited_generator_is_run_again(tmp_path):
    source = unpack(tmp_path)
    call("make", "build/generated/spline.h", "PYTHON=false", cwd=source)
    with open(source / "src/tree/generate_operators.py", "a") as generator:
        generator.write("print('/* edited */')\n")
    call("make", "-B", "build/generated/spline.h", cwd=source)
    assert "edited" in (source / "build/generated/spline.h").read_text()


def test_install_does_not_drop_the_gpu_solver_with_the_path(tmp_path):
    if shutil.which("nvcc", path=os.defpath):
        pytest.skip("nvcc is on the system's own PATH")
    source = unpack(tmp_path)
    (source / "build").mkdir()
    (source / "build/with-gpu").touch()
    refusal = call("make", "install", f"PREFIX={tmp_path}", cwd=source, status=2, PATH=os.defpath)
    assert "NVCC=/path/to/nvcc" in refusal.stderr
