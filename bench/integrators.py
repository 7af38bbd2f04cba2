"""Plots energy error against force evaluations for every integrator, on a collision of 512 bodies.

python3 bench/integrators.py docs/integrators.png
"""

import sys
import tempfile
from pathlib import Path

from plots import Panel, draw
from systems import collision
from workloads import run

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
AXES = "set xrange [1e2:1e5]; set yrange [1e-16:1]; set format x '10^{%T}'; set key bottom left"


def measure(method: str, words: list[str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        settings = [f"time.integrator={method.split(',')[0]}", "output.diagnostics_interval=0.5", *words]
        _, log = run(Path(folder), *SYSTEM, *settings)
    forces, error = log["force_evaluations"][-1], max(map(abs, log["energy_error"]))
    print(f"{method} {words[0]} {forces:.0f} {error:.2e}")
    return forces, error


def main() -> None:
    panels = [Panel(title, "force evaluations", "largest |dE/E|", AXES) for title in PANELS]
    for panel in panels:
        for method, settings in PANELS[panel.title].items():
            panel.curves[method] = [measure(method, words) for words in settings]
    draw(Path(sys.argv[1]), panels, columns=2)


if __name__ == "__main__":
    main()
