"""What the command line of bench.py tells each part."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    inputs: Path  # keeps the bodies from one call to the next
    scratch: Path  # is empty when a part starts
    rounds: int
    shrink: int
    beside: str | None
    galaxy: Path | None

    def scaled(self, bodies: float) -> int:
        return max(int(bodies) // self.shrink, min(int(bodies), 600))

    def time_beside(self) -> list[float]:
        """One time of the other program, if there is one."""
        return [float(subprocess.check_output(shlex.split(self.beside)).split()[0])] if self.beside else []
