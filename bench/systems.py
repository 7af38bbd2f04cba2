"""The bodies that are timed. All are made by `orbis ic` or `orbis run`."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from workloads import REPOSITORY, orbis

NBODY = "units.system=nbody"
UNIVERSE = REPOSITORY / "ics/cosmic_web.ini"


def galaxy(name: str, **keys: object) -> list[str]:
    return [f"galaxy.{name}.{key}={value}" for key, value in keys.items()]


def collision(bodies: int) -> list[str]:
    """Two Plummer spheres on their way to meet."""
    first = galaxy("a", bodies=bodies // 2, mass=0.5, position="-3,-0.5,0", velocity="0.2,0,0")
    second = galaxy("b", bodies=bodies - bodies // 2, mass=0.5, position="3,0.5,0", velocity="-0.2,0,0")
    return [NBODY, *first, *second]


def cusp(bodies: int) -> list[str]:
    """A thin disc in a Hernquist halo."""
    sizes = {"radius": 0.15, "height": 0.015, "halo_radius": 1}
    return [NBODY, *galaxy("a", model="disc", bodies=bodies, star_share=1 / 3, **sizes)]


def dense_disc(bodies: int) -> list[str]:
    """Most bodies are in a thin disc or its bulge, around a black hole."""
    masses = {"disc_mass": 0.1, "bulge_mass": 0.03, "black_hole_mass": 3e-4}
    sizes = {"radius": 0.1, "height": 0.005, "halo_radius": 1}
    return [NBODY, "ic.seed=7", *galaxy("a", model="disc", bodies=bodies, star_share=0.7, **masses, **sizes)]


def merger(bodies: int) -> list[str]:
    """Two Hernquist spheres, 3 to 1, until they are one."""
    large = galaxy("a", model="hernquist", bodies=bodies - bodies // 4, mass=0.75)
    small = galaxy("b", model="hernquist", bodies=bodies // 4, mass=0.25, radius=0.6)
    orbit = ["orbit.impact_parameter=1.5", "orbit.speed=0.2", "orbit.separation=4"]
    return [NBODY, "ic.seed=8", *large, *small, *orbit, "gravity.softening=0.05", "time.end=30"]


def collapse(bodies: int) -> list[str]:
    """A uniform sphere at rest, until its free fall ends."""
    sphere = galaxy("a", model="uniform", bodies=bodies, virial_ratio=0)
    return [NBODY, "ic.seed=9", *sphere, "gravity.softening=0.01", "time.end=1.115"]


def lattice(bodies: int, redshift: float) -> list[str]:
    """Displaced by perturbation theory, at 1 Mpc/h a body."""
    side = round(bodies ** (1 / 3) / 4) * 4
    return [str(UNIVERSE), f"ic.lattice={side}", f"box.size={side}", f"ic.redshift={redshift}"]


class System(NamedTuple):
    name: str
    bodies: int
    model: list[str]
    keys: list[str]  # that its file needs
    steps: int = 0  # coarse ones, that bring the model to its time.end

    def file(self, folder: Path) -> Path:
        """Made once. A file of the same name that is already there takes its place."""
        path = folder / f"{self.name}_{self.bodies}.hdf5"
        if not path.exists() and not self.steps:
            orbis("ic", *self.model, "-o", path)
        if not path.exists():
            step = float(self.model[-1].removeprefix("time.end=")) / self.steps
            coarse = [f"time.step={step}", "time.adaptive=no", "gravity.accuracy=0.05", "measure.galaxies=no"]
            with tempfile.TemporaryDirectory(dir=folder) as run:
                orbis("run", *self.model, *coarse, "checkpoint.final=no", f"output.dir={run}")
                shutil.move(Path(run) / "snapshot_0001.hdf5", path)
        return path


def system(name: str, bodies: int) -> System:
    def softened(lengths: object) -> list[str]:
        return [NBODY, f"gravity.softening={lengths}"]

    box = ["box.periodic=yes", "cosmology.comoving=yes", "gravity.softening=0.02"]
    return {
        "collision": System(name, bodies, collision(bodies), softened(0.01)),
        "cusp": System(name, bodies, cusp(bodies), softened(0.002)),
        "disc": System(name, bodies, dense_disc(bodies), softened("0,0.01,0.002,0.001,0,0.0002")),
        "remnant": System(name, bodies, merger(bodies), softened(0.005), steps=100),
        "collapse": System(name, bodies, collapse(bodies), softened(0.002), steps=50),
        "late": System(name, bodies, lattice(bodies, 0), box),
        "web": System(name, bodies, [], [*softened(0.0002), "box.periodic=yes"]),  # only if it is there
        "early": System(name, bodies, lattice(bodies, 49), box),
    }[name]
