"""Plots energy error against force evaluations for every integrator, on a collision of 512 bodies.

python3 bench/integrators.py docs/integrators.png
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from workloads import collision, run

SYSTEM = [*collision(512), "gravity.kernel=plummer", "gravity.softening=0.05", "time.end=12"]
FIXED = [[f"time.step={2.0**-level}", "time.adaptive=no"] for level in range(4, 10)]
CONTROLLED = [[f"time.tolerance=1e-{digits}", "time.step=0.5"] for digits in range(3, 14, 2)]
INDIVIDUAL = [[f"time.eta={0.048 / 4**level}", f"time.step={0.25 / 2**level}"] for level in range(6)]
PANELS = {
    "Explicit, fixed steps": {name: FIXED for name in ("euler", "euler-cromer", "leapfrog", "rk4")}
    | {"leapfrog, individual steps": INDIVIDUAL},
    "Adams-Bashforth, fixed steps": {f"adams{order}": FIXED for order in range(1, 6)},
    "Embedded": {name: CONTROLLED for name in ("cash-karp", "dormand-prince", "verner", "fehlberg")},
    "Implicit, fixed steps": {name: FIXED[:5] for name in ("trapezoid", "lobatto", "gauss-legendre")},
}
PREAMBLE = """set terminal pngcairo size 1000,800 font ',11'
set multiplot layout 2,2
set logscale xy
set xrange [1e2:1e5]
set yrange [1e-16:1]
set format xy '10^{%T}'
set grid
set key bottom left Left reverse
set xlabel 'force evaluations'
set ylabel 'largest |dE/E|'
"""


def measure(method: str, words: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        settings = [f"time.integrator={method.split(',')[0]}", "output.diagnostics_interval=0.5", *words]
        _, log = run(Path(folder), *SYSTEM, *settings)
    point = f"{log['force_evaluations'][-1]:.0f} {max(map(abs, log['energy_error'])):.2e}"
    print(method, words[0], point)
    return point


def main() -> None:
    script = PREAMBLE
    for title, methods in PANELS.items():
        curves = ", ".join(f"'-' with linespoints lw 2 title '{method}'" for method in methods)
        script += f"set title '{title}'\nplot {curves}\n"
        for method, settings in methods.items():
            script += "".join(f"{measure(method, words)}\n" for words in settings) + "e\n"
    Path(sys.argv[1]).write_bytes(subprocess.check_output(["gnuplot"], input=script.encode()))


if __name__ == "__main__":
    main()
