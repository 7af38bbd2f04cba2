"""These tests run the program as those in tests/commands do, and make their inputs in the same way."""

import runpy
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
COMMANDS = REPOSITORY / "tests/commands"
sys.path.append(str(COMMANDS))
orbis = runpy.run_path(str(COMMANDS / "conftest.py"))["orbis"]


@pytest.fixture
def forces(orbis):
    """A command on just enough bodies for `auto` to look for a GPU."""
    orbis("ic", "units.system=nbody", "galaxy.a.bodies=700", "-o", "in.hdf5")
    return ["forces", "in.hdf5", "gravity.softening=0.05"]
