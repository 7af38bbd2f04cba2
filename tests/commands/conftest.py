"""Fixtures that run the real program: build/orbis, or the one that $ORBIS names."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ORBIS", REPOSITORY / "build/orbis")).resolve()
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # These spare each start a search for networks and a helper process, and each failure a wait.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMP_NUM_THREADS": "1",
}


class Orbis:
    """Runs commands in a test's own folder."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def __call__(self, *words, ranks=1, status=0, env=None, timeout=120, **options):
        """The finished process, whose exit status must be `status`. Other options go to subprocess.run."""
        process = subprocess.run(
            self.command(words, ranks),
            cwd=self.folder,
            env=ENVIRONMENT | dict(os.environ) | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **options,
        )
        assert process.returncode == status, process.stderr
        return process

    def start(self, *words, ranks=1, env=None):
        """A running process. Its messages wait in its stderr."""
        process = subprocess.Popen(
            self.command(words, ranks),
            cwd=self.folder,
            env=ENVIRONMENT | dict(os.environ) | (env or {}),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.started.append(process)
        return process

    @staticmethod
    def command(words, ranks):
        return [*(["mpirun", "-np", str(ranks)] if ranks > 1 else []), PROGRAM, *map(str, words)]

    def refusal(self, *words, status=2, **options):
        """The one message with which a command must stop."""
        stderr = self(*words, status=status, **options).stderr
        messages = [line for line in stderr.splitlines() if line.startswith("orbis: ")]
        assert len(messages) == 1 and "HDF5-DIAG" not in stderr, stderr
        return messages[0]


@pytest.fixture(scope="session", autouse=True)
def own_mpi_session_folder():
    """Open MPI jobs of other test processes would remove a shared one. Its path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OMPI_MCA_orte_tmpdir_base"] = folder
        yield


@pytest.fixture
def orbis(tmp_path):
    runner = Orbis(tmp_path)
    yield runner
    for process in runner.started:
        process.kill()
        process.stderr.close()
        process.wait()


@pytest.fixture
def data():
    """Files that other codes wrote, which are not part of the repository."""
    folder = REPOSITORY.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip(f"no {folder}")
    return folder
