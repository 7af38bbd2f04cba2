"""Bad files and folders get one message and status 2, on one rank and on several."""

import resource
import struct

import h5py
import numpy as np
import pytest
from snapshot_files import WRITERS, gadget4_header, gadget_header, make_bodies, write_gadget, write_hdf5

BODIES = make_bodies((0, 40, 0, 0, 20))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    "field, value, cause, ranks",
    [("pos", np.nan, "position of nan", 1), ("vel", -np.inf, "velocity of -inf", 1)]
    + [("mass", -1, "negative mass", 3), ("mass", -np.inf, "mass of -inf", 1)],
)
def test_an_impossible_body_is_named(orbis, kind, field, value, cause, ranks):
    bodies = BODIES.copy()
    bodies[field][50] = value
    WRITERS[kind](orbis.folder / "in", bodies)
    message = orbis.refusal("convert", "in", "out.hdf5", ranks=ranks)
    assert "body 51 (type 4" in message and cause in message
    assert ("in:52:" in message) == (kind == "table")
    assert not (orbis.folder / "out.hdf5").exists()


@pytest.mark.parametrize("extension", ["hdf5", "gadget", "tipsy", "txt"])
def test_a_truncated_file_is_refused(orbis, extension):
    write_hdf5(orbis.folder / "in", BODIES)
    path = orbis.folder / f"cut.{extension}"
    orbis("convert", "in", path.name)
    whole = path.read_bytes()
    for kept, ranks in [(-2, 1), (-4, 1), (-20, 1), (len(whole) // 2, 3), (400, 1)]:
        path.write_bytes(whole[:kept])
        assert "truncated" in orbis.refusal("info", path.name, ranks=ranks)


@pytest.mark.parametrize(
    "header",
    [gadget4_header([0, 10**18, 0, 0, 0, 0]), gadget4_header([2**63] * 6), gadget_header([2**32 - 1] * 6)],
    ids=["1e18", "overflowing", "classic"],
)
def test_a_gadget_header_that_claims_too_many_bodies(orbis, header):
    write_gadget(orbis.folder / "in", BODIES, header)
    assert "truncated" in orbis.refusal("info", "in")


def test_a_gadget_header_that_claims_too_few_bodies(orbis):
    write_gadget(orbis.folder / "in", BODIES, gadget_header([0, 39, 0, 0, 20, 0]))
    assert "block 'POS '" in orbis.refusal("info", "in")


@pytest.mark.parametrize(
    "header, cause",
    [
        ({"NumPart_ThisFile": [0, 10**18, 0, 0, 20, 0]}, "1000000000000000000 bodies of type 1"),
        ({"NumPart_Total": [0, 10**18, 0, 0, 20, 0]}, "1000000000000000000 bodies of type 1"),
        ({"NumPart_Total": [0, 40, 0, 0, 20, 0, 5]}, "bodies of type 6"),
        ({"NumFilesPerSnapshot": 10**18}, "1000000000000000000 files"),
        ({"MassTable": [0, -1, 0, 0, 0, 0]}, "negative mass"),
        ({"Time": np.nan}, "impossible header"),
        ({"Time": "2.5"}, "its Time has the wrong type"),
        ({"BoxSize": [1, 2, 3]}, "a box of 1 by 2 by 3"),
    ],
)
def test_an_impossible_hdf5_header(orbis, header, cause):
    write_hdf5(orbis.folder / "in", BODIES, header)
    assert cause in orbis.refusal("info", "in")


@pytest.mark.parametrize(
    "name, values, cause",
    [
        ("Masses", None, "no /PartType1/Masses"),
        ("ParticleIDs", None, "all types or to none"),
        ("Velocities", np.zeros((39, 3)), "has 39 rows"),
        ("Velocities", np.zeros((3, 40)), "wrong shape"),
        ("ParticleIDs", np.arange(40) - 1, "row 1 of /PartType1/ParticleIDs is -1"),
        ("ParticleIDs", np.arange(40) / 2, "row 2 of /PartType1/ParticleIDs is 0.5"),
        ("ParticleIDs", np.arange(40) + 2.0**53, "as integers"),
        ("Masses", np.array([b"heavy"] * 40), "/PartType1/Masses"),
    ],
)
def test_a_wrong_hdf5_dataset(orbis, name, values, cause):
    write_hdf5(orbis.folder / "in", BODIES)
    with h5py.File(orbis.folder / "in", "a") as file:
        del file["PartType1"][name]
        if values is not None:
            file["PartType1"][name] = values
    assert cause in orbis.refusal("info", "in")


@pytest.mark.parametrize("chunks, written", [(None, 0), ((10, 3), 25)])
def test_a_dataset_whose_writer_stopped_is_not_read_as_zeros(orbis, chunks, written):
    write_hdf5(orbis.folder / "in", BODIES)
    with h5py.File(orbis.folder / "in", "a") as file:
        del file["PartType1/Velocities"]
        file.create_dataset("PartType1/Velocities", (40, 3), "f8", chunks=chunks)[:written] = 1
    assert "not all were written" in orbis.refusal("info", "in")


def test_a_virtual_dataset_needs_its_files(orbis):
    for name in ("in", "part"):
        write_hdf5(orbis.folder / name, BODIES)
    with h5py.File(orbis.folder / "in", "a") as file:
        layout = h5py.VirtualLayout((40,), "f8")
        layout[:] = h5py.VirtualSource("part", "PartType1/Masses", (40,))
        del file["PartType1/Masses"]
        file.create_virtual_dataset("PartType1/Masses", layout)
    assert orbis("info", "in").stdout == orbis("info", "part").stdout
    (orbis.folder / "part").unlink()
    assert "part, which is missing" in orbis.refusal("info", "in")


@pytest.mark.parametrize("name", [b"Redshift", b"UnitMass_in_g", b"FormatVersion"])
def test_a_damaged_attribute_is_not_taken_for_an_absent_one(orbis, name):
    orbis("ic", "galaxy.a.bodies=9", "units.system=nbody", "-o", "in.hdf5")
    path = orbis.folder / "in.hdf5"
    path.write_bytes(path.read_bytes().replace(name, name.upper()))
    assert "damaged" in orbis.refusal("info", "in.hdf5")


def test_a_snapshot_from_a_later_orbis_is_refused(orbis):
    write_hdf5(orbis.folder / "in", BODIES, groups={"Orbis": {"FormatVersion": 2}})
    assert "format version 2" in orbis.refusal("info", "in")


@pytest.mark.parametrize("ids", [b"60\n1\n2\n", struct.pack(">3i", 2, 1, 2)], ids=["text", "binary"])
def test_tipsy_ids_of_other_bodies_are_refused(orbis, ids):
    WRITERS["tipsy"](orbis.folder / "in", BODIES)
    (orbis.folder / "in.iord").write_bytes(ids)
    assert "in.iord does not hold" in orbis.refusal("info", "in")


@pytest.mark.parametrize("ranks", [1, 3])
def test_more_bodies_than_memory_holds(orbis, ranks):
    with h5py.File(orbis.folder / "in", "w") as file:
        file.create_group("Header").attrs["MassTable"] = [1.0] * 6
        for name in ("Coordinates", "Velocities"):
            file.create_dataset(f"PartType1/{name}", (10**15, 3), "f4", chunks=(1000, 3), fillvalue=1)
    assert "GB of memory" in orbis.refusal("info", "in", ranks=ranks)
    keys = ["galaxy.a.bodies=1e14", "units.system=nbody"]
    assert "GB of memory" in orbis.refusal("ic", *keys, "-o", "out.hdf5", ranks=ranks)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("path", ["missing/out.hdf5", "in/out.txt"])
def test_a_folder_that_cannot_be_written(orbis, path, ranks):
    write_hdf5(orbis.folder / "in", BODIES)
    assert f"cannot write {path}" in orbis.refusal("convert", "in", path, ranks=ranks)


@pytest.mark.parametrize("name", ["out.hdf5", "out.txt"])
def test_a_write_that_runs_out_of_room_keeps_the_old_file(orbis, name):
    (orbis.folder / name).write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))

    keys = ["galaxy.a.bodies=2e5", "units.system=nbody"]
    assert "too large" in orbis.refusal("ic", *keys, "-o", name, status=1, preexec_fn=limit_files)
    assert [path.read_text() for path in orbis.folder.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "name, cause", [("absent", "No such file"), (".", "is a folder"), ("packed.gz", "unpack it")]
)
def test_what_is_no_file_of_bodies(orbis, name, cause):
    (orbis.folder / "packed.gz").write_bytes(b"\x1f\x8b\x08\0" + bytes(100))
    assert cause in orbis.refusal("info", name, ranks=2)
