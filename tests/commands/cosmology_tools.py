"""A universe worked out without Orbis, and the keys that ask Orbis for it."""

import numpy as np
from snapshot_files import BODY, G_GALACTIC, read_hdf5

G = G_GALACTIC / 1e3  # Mpc, 1e10 Msun, km/s
CRITICAL = 3 * 100**2 / (8 * np.pi * G)
MATTER, LAMBDA = 0.3, 0.7
FITTED = ["cosmology.omega_baryon=0.05", "cosmology.spectral_index=0.96"]
COMOVING = ["box.periodic=yes", "cosmology.comoving=yes"]


def lattice(side, box, sigma8=None):
    """Without `sigma8`, it still needs a table."""
    keys = [
        f"ic.lattice={side}",
        f"box.size={box}",
        f"cosmology.omega_matter={MATTER}",
        "cosmology.hubble=0.7",
    ]
    return keys + ([*FITTED, f"cosmology.sigma8={sigma8}"] if sigma8 else [])


def hubble(a, matter=MATTER, dark=LAMBDA):
    return 100 * np.sqrt(matter / a**3 + (1 - matter - dark) / a**2 + dark)


def growth(a, matter=MATTER, dark=LAMBDA):
    """The growing mode, from Heath's integral."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    root = (nodes + 1) / 2 * a**0.5
    return (
        hubble(a, matter, dark)
        * a**0.5
        * np.sum(weights * root / (root**2 * hubble(root**2, matter, dark)) ** 3)
    )


def growth_rate(a, *omegas):
    return np.log(growth(a * 1.0001, *omegas) / growth(a / 1.0001, *omegas)) / (2 * np.log(1.0001))


def header_of(a, box, matter=MATTER, dark=LAMBDA):
    return {
        "Time": a,
        "Redshift": 1 / a - 1,
        "BoxSize": box,
        "Omega0": matter,
        "OmegaLambda": dark,
        "HubbleParam": 0.7,
    }


def sites(shape, box):
    return np.indices(shape).reshape(3, -1).T * box / np.array(shape)


def bodies_at(positions, box, matter=MATTER):
    bodies = np.zeros(len(positions), BODY)
    bodies["type"], bodies["id"], bodies["pos"] = 1, 1 + np.arange(len(positions)), positions
    bodies["mass"] = matter * CRITICAL * box**3 / len(positions)
    return bodies


def nearest(separation, box):
    return separation - box * np.rint(separation / box)


def by_id(path):
    return np.sort(read_hdf5(path)[0], order="id")


def table(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))
