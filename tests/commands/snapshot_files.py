"""Bodies as numpy records, and writers of other codes' formats that share nothing with Orbis's own."""

import struct

import h5py
import numpy as np

BODY = np.dtype([("type", "u1"), ("id", "u8"), ("mass", "f8"), ("pos", "f8", 3), ("vel", "f8", 3)])
DATASETS = {"pos": "Coordinates", "vel": "Velocities", "id": "ParticleIDs", "mass": "Masses"}
KPC, MSUN, G_CGS = 3.0856775814913673e21, 1.988409870698051e33, 6.6743e-8
G_GALACTIC = G_CGS * 1e10 * MSUN / KPC / 1e10


def make_bodies(counts=(0, 7, 5), seed=1):
    """In order of type, with IDs out of order, and numbers that single precision holds exactly."""
    random = np.random.default_rng(seed)
    bodies = np.zeros(sum(counts), BODY)
    bodies["type"] = np.repeat(np.arange(len(counts)), counts)
    bodies["id"] = 10 + random.permutation(len(bodies))
    bodies["mass"] = random.uniform(0.5, 2, len(bodies)).astype("f4")
    bodies["pos"], bodies["vel"] = random.normal(size=(2, len(bodies), 3)).astype("f4")
    return bodies


def numbered(bodies):
    """As they are read from a file without IDs."""
    bodies = bodies.copy()
    bodies["id"] = 1 + np.arange(len(bodies))
    return bodies


def counts_of(bodies, types=6):
    return np.bincount(bodies["type"], minlength=types)


def read_hdf5(path):
    """The bodies, and the attributes of /Header and /Parameters."""
    with h5py.File(path) as file:
        header = {**file["Parameters"].attrs, **file["Header"].attrs}
        bodies = np.zeros(header["NumPart_Total"].sum(), BODY)
        bodies["type"] = np.repeat(np.arange(6), header["NumPart_Total"].astype(int))
        groups = [group for name, group in file.items() if name.startswith("PartType")]
        for field, name in DATASETS.items():
            bodies[field] = np.concatenate([group[name] for group in groups])
    return bodies, header


def as_read(orbis, name, *keys, ranks=1):
    """What Orbis makes of a file: its bodies and its header."""
    orbis("convert", name, "as_read.hdf5", *keys, ranks=ranks)
    return read_hdf5(orbis.folder / "as_read.hdf5")


def assert_same(found, expected, rtol=0):
    for field in BODY.names:
        if rtol and field in ("mass", "pos", "vel"):
            np.testing.assert_allclose(found[field], expected[field], rtol=rtol, err_msg=field)
        else:
            np.testing.assert_array_equal(found[field], expected[field], err_msg=field)


def write_hdf5(path, bodies, header=(), groups=(), types=6, real="f8", whole="u8", **storage):
    counts = counts_of(bodies, types).astype("u4")
    with h5py.File(path, "w") as file:
        plain = {"NumPart_ThisFile": counts, "NumPart_Total": counts, "MassTable": np.zeros(types)}
        file.create_group("Header").attrs.update(plain | {"NumFilesPerSnapshot": 1, "Time": 0} | dict(header))
        for name, attributes in dict(groups).items():
            file.create_group(name).attrs.update(attributes)
        for kind in np.flatnonzero(counts):
            for field, name in DATASETS.items():
                data = bodies[field][bodies["type"] == kind].astype(whole if field == "id" else real)
                file.create_dataset(f"PartType{kind}/{name}", data=data, **storage)


def gadget_header(counts, order="<", masses=(0,) * 6, totals=None, files=1, time=0, redshift=0, box=(0,) * 4):
    """The classic one. `box` is its size, Omega0, OmegaLambda and h."""
    totals = counts if totals is None else totals
    fields = (*counts, *masses, time, redshift, *totals, files, *box)
    return struct.pack(order + "6I6d2d8x6I4xI4d", *fields).ljust(256, b"\0")


def gadget4_header(counts, order="<", time=0):
    n = len(counts)
    return struct.pack(f"{order}{2 * n}Q{n}d3dI", *counts, *counts, *[0] * n, time, 0, 0, 1) + b"\xa5" * 20


def write_gadget(path, bodies, header=None, order="<", tagged=False, real="f4", whole="u4", tabled=()):
    """Types in `tabled` have their mass in the header."""

    def record(data):
        return struct.pack(order + "I", len(data)) + data + struct.pack(order + "I", len(data))

    blocks = {
        b"HEAD": header or gadget_header(counts_of(bodies), order),
        b"POS ": bodies["pos"].astype(order + real).tobytes(),
        b"VEL ": bodies["vel"].astype(order + real).tobytes(),
        b"ID  ": bodies["id"].astype(order + whole).tobytes(),
        b"MASS": bodies["mass"][~np.isin(bodies["type"], tabled)].astype(order + real).tobytes(),
        b"U   ": np.ones(counts_of(bodies)[0], order + real).tobytes(),
    }
    with open(path, "wb") as file:
        for tag, data in blocks.items():
            if data and tagged:
                file.write(record(tag + struct.pack(order + "I", len(data) + 8)))
            if data:
                file.write(record(data))


def write_tipsy(path, bodies, order=">", padded=True, time=0, position="f4", velocity="f4"):
    """Types 0, 1 and 4 are gas, dark matter and stars."""
    counts = counts_of(bodies)[[0, 1, 4]]
    with open(path, "wb") as file:
        file.write(struct.pack(order + "d5I" + "4x" * padded, time, len(bodies), 3, *counts))
        for kind, others in ((0, 5), (1, 2), (4, 4)):
            family = bodies[bodies["type"] == kind]
            layout = [("mass", order + "f4"), ("pos", order + position, 3), ("vel", order + velocity, 3)]
            records = np.ones(len(family), [*layout, ("others", order + "f4", others)])
            for field in ("mass", "pos", "vel"):
                records[field] = family[field]
            file.write(records.tobytes())


def table_rows(bodies):
    """Lists of strings: id, type, mass, x, y, z, vx, vy, vz."""
    return [
        [repr(value) for value in (identifier, kind, mass, *position.tolist(), *velocity.tolist())]
        for kind, identifier, mass, position, velocity in bodies.tolist()
    ]


def write_table(path, bodies):
    rows = [" ".join(row) for row in table_rows(bodies)]
    path.write_text("\n".join(["# id type mass x y z vx vy vz", *rows, ""]))


WRITERS = {"hdf5": write_hdf5, "gadget": write_gadget, "tipsy": write_tipsy, "table": write_table}
