"""What nvcc built, as far as that can be tried without a GPU. `make test-cuda` names it in $ORBIS."""

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from conftest import REPOSITORY

BUILT = Path(os.environ["ORBIS"]).resolve().parent
HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
REPORT = re.compile(r"properties for (\S+)\s+\d+ bytes stack frame, (\d+) bytes spill stores")


def test_no_kernel_of_ours_spills_registers():
    kernels = [match for log in BUILT.glob("cuda/*.log") for match in REPORT.findall(log.read_text())]
    assert sum("walk_kernel" in name for name, _ in kernels) >= 5
    assert [name for name, spilled in kernels if int(spilled) and not name.startswith("_ZN3cub")] == []


def test_nvcc_gave_no_warning():
    assert [log.name for log in BUILT.glob("cuda/*.log") if "warning" in log.read_text()] == []


def test_the_same_program_runs_without_a_device(orbis, forces):
    assert json.loads(orbis(*forces, env=HIDDEN).stdout)["device"] == "cpu"
    assert "no CUDA device" in orbis.refusal(*forces, "gravity.device=gpu", env=HIDDEN, ranks=2)


@pytest.mark.parametrize("name", ["gpu-test", "gpu-measure"])
def test_gpu_check_does_not_pass_without_a_device(name):
    process = subprocess.run([BUILT / "gpu-check" / name], env=HIDDEN, capture_output=True, text=True)
    assert process.returncode == 1 and "no CUDA device" in process.stderr


def test_the_packed_program_uses_only_what_came_with_it(orbis, forces):
    archive = orbis.folder / "packed.tar.gz"
    subprocess.run([REPOSITORY / "scripts/pack", archive, BUILT / "orbis"], check=True)
    assert archive.stat().st_size < 50e6
    with tarfile.open(archive) as file:
        names = file.getnames()
    subprocess.run(["tar", "-xf", archive], cwd=orbis.folder, check=True)
    packed = orbis.folder / names[0]
    settings = HIDDEN | {"PATH": "/usr/bin:/bin", "OMP_NUM_THREADS": "1", "LD_DEBUG": "files"}
    settings |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    settings["LD_DEBUG_OUTPUT"] = str(
        orbis.folder / "loader"
    )  # a file a process, since their lines would mix
    for launcher, ranks in [([], 1), ([packed / "mpirun", "--oversubscribe", "-np", "2"], 2)]:
        command = [*launcher, packed / "orbis", *forces]
        process = subprocess.run(command, cwd=orbis.folder, env=settings, capture_output=True, text=True)
        assert process.returncode == 0 and json.loads(process.stdout)["ranks"] == ranks
        traces = "".join(path.read_text() for path in orbis.folder.glob("loader.*"))
        loaded = re.findall(r"calling init: (\S*(?:mpi|hdf5|mca_|open-|pmix)\S*)", traces)
        assert loaded and [path for path in loaded if not path.startswith(str(packed))] == []
