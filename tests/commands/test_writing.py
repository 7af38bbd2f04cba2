"""What Orbis writes: round trips through every format, and the options of snapshots."""

import h5py
import numpy as np
import pytest
from snapshot_files import (
    BODY,
    KPC,
    as_read,
    assert_same,
    counts_of,
    gadget_header,
    make_bodies,
    read_hdf5,
    write_gadget,
    write_hdf5,
)

EXTENSIONS = ["hdf5", "gadget", "tipsy", "txt", "csv"]
SYSTEMS = ["auto", "nbody", "galactic", "stellar", "solar", "si"]
COSMOLOGY = {"BoxSize": 50.0, "Omega0": 0.3, "OmegaLambda": 0.7, "HubbleParam": 0.7}


def random_case(seed):
    """Bodies, a header and a unit system: any types, IDs of any size, tracers, numbers of many decades."""
    random = np.random.default_rng(seed)
    counts = random.integers(1, 10 ** random.integers(1, 5), 6) * (random.random(6) < 0.6)
    counts[random.integers(6)] += 1
    bodies = make_bodies(counts, seed)
    bodies["id"] = random.integers(2 ** int(random.choice([8, 32, 64])), size=len(bodies), dtype="u8")
    for field in ("mass", "pos", "vel"):
        bodies[field] *= 10 ** random.uniform(-12, 12, bodies[field].shape)
    bodies["mass"][random.random(len(bodies)) < 0.1] = 0
    time = random.uniform(0.01, 1)
    if seed % 3:
        return bodies, {"Time": 100 * time - 10}, random.choice(SYSTEMS)
    return bodies, {"Time": time, "Redshift": 1 / time - 1} | COSMOLOGY, "cosmological"


@pytest.mark.parametrize("seed", range(30))
def test_everything_survives_a_round_trip(orbis, seed):
    bodies, header, system = random_case(seed)
    name = "trip." + EXTENSIONS[seed % 5]
    writers, readers = {0: (3, 1), 1: (1, 4)}.get(seed // 5, (1, 1))
    write_hdf5(orbis.folder / "in", bodies, header)
    _, before = as_read(orbis, "in", f"units.system={system}")
    orbis("convert", "as_read.hdf5", name, ranks=writers)
    found, after = as_read(orbis, name, ranks=readers)
    assert_same(found, bodies, rtol=1e-7 if name.endswith("tipsy") else 0)
    np.testing.assert_equal(after, before)
    assert after["Time"] == header["Time"] and ("UnitMass_in_g" in after) == (system != "auto")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_fewer_bodies_than_ranks_with_ids_above_2_to_the_53(orbis, extension):
    bodies = make_bodies((0, 2, 0, 1))
    bodies["id"] = np.array([2**53 + 1, 2**64 - 1, 0], "u8")
    write_hdf5(orbis.folder / "in", bodies)
    orbis("convert", "in", f"few.{extension}", ranks=8)
    assert_same(as_read(orbis, f"few.{extension}", ranks=4)[0], bodies)


@pytest.mark.parametrize("keys", [[], ["output.compression=1"]], ids=str)
@pytest.mark.parametrize("mpi_io", ["ompio", "^ompio"])
def test_ranks_that_need_different_numbers_of_writes(orbis, keys, mpi_io):
    bodies = make_bodies((0, 270000, 270000))
    write_hdf5(orbis.folder / "in", bodies)
    orbis("convert", "in", "out.hdf5", *keys, ranks=2, env={"OMPI_MCA_io": mpi_io})
    assert_same(read_hdf5(orbis.folder / "out.hdf5")[0], bodies)


def test_gadget_is_written_byte_for_byte_as_format_2(orbis):
    bodies = make_bodies((2, 7, 5))
    header = gadget_header(counts_of(bodies), time=2, box=(0, 0, 0, 1))
    write_gadget(orbis.folder / "in", bodies, header, tagged=True)
    orbis("convert", "in", "out.gadget", "output.precision=single")
    written, expected = (orbis.folder / "out.gadget").read_bytes(), (orbis.folder / "in").read_bytes()
    assert written == expected[:-12] + bytes(8) + expected[-4:]  # the gas has lost its heat


@pytest.mark.parametrize("name, separator", [("out.txt", None), ("out.csv", ",")])
def test_numpy_reads_a_table(orbis, name, separator):
    bodies = make_bodies()
    write_hdf5(orbis.folder / "in", bodies)
    orbis("convert", "in", name)
    columns = [(field, BODY[field]) for field in ("id", "type", "mass", "pos", "vel")]
    assert_same(np.loadtxt(orbis.folder / name, columns, ["#", "id"], separator), bodies)


@pytest.mark.parametrize(
    "keys, real, compression",
    [([], "f8", None), (["output.precision=single"], "f4", None), (["output.compression=4"], "f8", "gzip")],
)
def test_a_snapshot_has_the_documented_layout(orbis, keys, real, compression):
    bodies = make_bodies()
    write_hdf5(orbis.folder / "in", bodies)
    found, header = as_read(orbis, "in", "units.system=galactic", *keys, ranks=2)
    assert_same(found, bodies)
    assert header["UnitLength_in_cm"] == pytest.approx(KPC)
    with h5py.File(orbis.folder / "as_read.hdf5") as file:
        assert set(file) == {"Header", "Parameters", "Config", "Orbis", "PartType1", "PartType2"}
        assert set(file["PartType2"]) == {"Coordinates", "Velocities", "Masses", "ParticleIDs"}
        positions = file["PartType1/Coordinates"]
        assert (positions.dtype, positions.compression) == (real, compression)
        assert file["Orbis"].attrs["FormatVersion"] == 1
        assert b"system = galactic" in file["Orbis"].attrs["Parameters"]


def test_forces_adds_its_blocks(orbis):
    (orbis.folder / "in").write_text("m x y z\n3 0 0 0\n1 2 0 0\n")
    orbis("forces", "in", "units.system=nbody", "gravity.softening=0.01", "-o", "out.hdf5", ranks=3)
    with h5py.File(orbis.folder / "out.hdf5") as file:
        order = np.argsort(file["PartType1/ParticleIDs"])
        assert file["PartType1/Acceleration"][:][order, 0] == pytest.approx([0.25, -0.75], rel=1e-4)
        assert file["PartType1/Potential"][:][order] == pytest.approx([-0.5, -1.5], rel=1e-4)


def test_galaxy_labels_and_names_are_kept(orbis):
    names, labels = np.array([b"host", "satélite".encode()]), [1, 2, 0, 2, 2, 1, 1]
    write_hdf5(orbis.folder / "in", make_bodies(), groups={"Orbis": {"GalaxyNames": names}})
    with h5py.File(orbis.folder / "in", "a") as file:
        file["PartType1/Galaxy"] = labels
    orbis("convert", "in", "out.hdf5", ranks=3)
    with h5py.File(orbis.folder / "out.hdf5") as file:
        assert list(file["PartType1/Galaxy"]) == labels and list(file["PartType2/Galaxy"]) == [0] * 5
        assert list(file["Orbis"].attrs["GalaxyNames"]) == list(names)


@pytest.mark.parametrize("name", ["out.hdf5", "out.gadget", "out.tipsy"])
def test_a_number_beyond_single_precision_is_refused_and_leaves_no_file(orbis, name):
    (orbis.folder / "in").write_text("m x y z\n1 0 0 0\n2e40 1 0 0\n")
    assert "single precision" in orbis.refusal("convert", "in", name, "output.precision=single", ranks=2)
    assert [path.name for path in orbis.folder.iterdir()] == ["in"]


def test_bodies_outside_the_box_get_a_warning(orbis):
    bodies = make_bodies()
    write_hdf5(orbis.folder / "in", bodies, {"BoxSize": 100})
    outside = np.any(bodies["pos"] < 0, 1).sum()
    assert f"{outside} bodies are outside the box" in orbis("convert", "in", "out.hdf5", ranks=2).stderr


def test_an_input_is_never_replaced(orbis):
    write_hdf5(orbis.folder / "in.hdf5", make_bodies())
    (orbis.folder / "link.hdf5").symlink_to("in.hdf5")
    assert "is an input" in orbis.refusal("convert", "link.hdf5", "in.hdf5")


def test_a_name_that_tells_no_format_needs_the_key(orbis):
    write_hdf5(orbis.folder / "in", make_bodies())
    assert "output.format" in orbis.refusal("convert", "in", "out.dat")
    orbis("convert", "in", "out.dat", "output.format=gadget2")
    assert "GADGET format 2" in orbis("info", "out.dat").stdout


def test_a_compressed_file_gives_back_the_room_that_it_reserved(orbis):
    orbis("ic", "units.system=nbody", "galaxy.a.bodies=2e4", "output.compression=1", "-o", "out.hdf5")
    status = (orbis.folder / "out.hdf5").stat()
    assert status.st_blocks * 512 < 1.1 * status.st_size
