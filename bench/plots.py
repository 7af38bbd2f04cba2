"""Panels of curves on logarithmic axes, drawn by gnuplot."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Panel:
    title: str
    x_label: str
    y_label: str
    settings: str = ""  # further commands for gnuplot
    style: str = "linespoints"
    curves: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    def add(self, curve: str, x: float, y: float) -> None:
        self.curves.setdefault(curve, []).append((x, y))

    def script(self) -> str:
        plots = ", ".join(f"'-' with {self.style} lw 2 title '{curve}'" for curve in self.curves)
        points = "".join("".join(f"{x} {y}\n" for x, y in curve) + "e\n" for curve in self.curves.values())
        return (
            "reset; set logscale xy; set format y '10^{%T}'; set grid; set key top left Left reverse\n"
            f"set title '{self.title}'; set xlabel '{self.x_label}'; set ylabel '{self.y_label}'\n"
            f"{self.settings}\nplot {plots}\n{points}"
        )


def draw(path: Path, panels: list[Panel], columns: int) -> None:
    rows = -(-len(panels) // columns)
    script = f"set terminal pngcairo size 1000,{380 * rows} font ',11'\n"
    script += f"set multiplot layout {rows},{columns}\n" + "".join(panel.script() for panel in panels)
    path.write_bytes(subprocess.check_output(["gnuplot"], input=script.encode()))
