"""What the tests of galaxies, measurements and pictures share."""

import csv
import struct
import subprocess
from types import SimpleNamespace

import h5py
import numpy as np

NBODY = "units.system=nbody"
COLUMNS = {"x": "Coordinates", "v": "Velocities", "m": "Masses", "id": "ParticleIDs", "galaxy": "Galaxy"}


def keys(section, **values):
    """Overrides such as galaxy.a.mass=2."""
    return [f"{section}.{key}={value}" for key, value in values.items()]


def load(path):
    """A snapshot's bodies, in the order of their IDs."""
    with h5py.File(path) as file:
        groups = {int(name[-1]): file[name] for name in file if name.startswith("PartType")}
        columns = {
            short: np.concatenate([group[name][...] for group in groups.values()])
            for short, name in COLUMNS.items()
            if all(name in group for group in groups.values())
        }
        columns["type"] = np.concatenate([np.full(len(g["Masses"]), t) for t, g in groups.items()])
    order = np.argsort(columns["id"], kind="stable")
    return SimpleNamespace(**{name: column[order] for name, column in columns.items()})


def part(bodies, chosen):
    return SimpleNamespace(**{name: column[chosen] for name, column in vars(bodies).items()})


def generate(orbis, *words, name="ic.hdf5", **options):
    said = orbis("ic", *words, "-o", name, **options).stderr
    return load(orbis.folder / name), said


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def mean(bodies, column):
    return np.average(getattr(bodies, column), axis=0, weights=bodies.m)


def write_table(path, x, v=None, m=1.0, types=1):
    """Bodies as a text table, with IDs from 1."""
    x = np.atleast_2d(x)
    count = len(x)
    columns = [x, np.broadcast_to(0.0 if v is None else v, x.shape), np.broadcast_to(m, count)]
    columns += [np.arange(1, count + 1), np.broadcast_to(types, count)]
    np.savetxt(path, np.column_stack(columns), fmt="%.17g", header="x y z vx vy vz m id type")


def read_log(path):
    """A CSV log, by column."""
    with open(path, newline="") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, np.array(rows, float).T, strict=True))


def read_png(png):
    """Rows of red, green and blue, from a path or from bytes."""
    data = png if isinstance(png, bytes) else png.read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    decoder = "ffmpeg -loglevel error -f png_pipe -i - -f rawvideo -pix_fmt rgb24 -".split()
    pixels = subprocess.check_output(decoder, input=data)
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 3).astype(int)
