"""These tests run the program as those in tests/commands do, and make their inputs in the same way."""

import runpy
import sys
from pathlib import Path

COMMANDS = Path(__file__).resolve().parents[1] / "commands"
sys.path.append(str(COMMANDS))
orbis = runpy.run_path(str(COMMANDS / "conftest.py"))["orbis"]
