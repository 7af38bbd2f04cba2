"""Reading the binary files of other codes."""

import struct

import h5py
import numpy as np
import pytest
from snapshot_files import (
    G_GALACTIC,
    KPC,
    MSUN,
    WRITERS,
    as_read,
    assert_same,
    counts_of,
    gadget4_header,
    gadget_header,
    make_bodies,
    numbered,
    write_gadget,
    write_hdf5,
    write_tipsy,
)

GALACTIC = {"UnitLength_in_cm": KPC, "UnitMass_in_g": 1e10 * MSUN, "UnitVelocity_in_cm_per_s": 1e5}
SWIFT_UNITS = {
    "Unit length in cgs (U_L)": [1e3 * KPC],
    "Unit mass in cgs (U_M)": [1e10 * MSUN],
    "Unit time in cgs (U_t)": [1e3 * KPC / 1e5],
}


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("real, whole", [("f4", "u4"), ("f4", "u8"), ("f8", "u4")])
def test_gadget_in_any_framing_byte_order_and_width(orbis, tagged, order, real, whole):
    bodies = make_bodies((3, 7, 5, 0, 2))
    bodies["mass"][bodies["type"] == 1] = 0.25
    header = gadget_header(counts_of(bodies), order, masses=(0, 0.25, 0, 0, 0, 0), time=2.5)
    write_gadget(orbis.folder / "in", bodies, header, order, tagged, real, whole, tabled=[1])
    found, stated = as_read(orbis, "in")
    assert_same(found, bodies)
    assert stated["Time"] == 2.5 and "UnitMass_in_g" not in stated


@pytest.mark.parametrize("types, order", [(2, "<"), (6, ">"), (7, "<")])
def test_gadget4_header(orbis, types, order):
    bodies = make_bodies((0, 9))
    write_gadget(orbis.folder / "in", bodies, gadget4_header(counts_of(bodies, types), order, 1.5), order)
    found, stated = as_read(orbis, "in")
    assert_same(found, bodies)
    assert stated["Time"] == 1.5


def write_set(folder, bodies, suffix):
    """Three files, of which the second is empty and the last lacks type 1."""
    totals = counts_of(bodies)
    for number, part in enumerate([bodies[:9], bodies[:0], bodies[9:]]):
        path = folder / f"snap.{number}{suffix}"
        if suffix:
            write_hdf5(path, part, {"NumFilesPerSnapshot": 3, "NumPart_Total": totals})
        else:
            write_gadget(path, part, gadget_header(counts_of(part), totals=totals, files=3))


@pytest.mark.parametrize(
    "suffix, name, ranks",
    [("", "snap", 1), ("", "snap.2", 2), (".hdf5", "snap", 1), (".hdf5", "snap.hdf5", 1)]
    + [(".hdf5", "snap.1.hdf5", 5)],
)
def test_a_set_is_read_whole_by_any_of_its_names(orbis, suffix, name, ranks):
    bodies = make_bodies()
    write_set(orbis.folder, bodies, suffix)
    assert_same(as_read(orbis, name, ranks=ranks)[0], bodies)


@pytest.mark.parametrize("lost, ranks", [(1, 3), (2, 1)])
def test_a_set_that_lacks_a_file_is_refused(orbis, lost, ranks):
    write_set(orbis.folder, make_bodies(), ".hdf5")
    (orbis.folder / f"snap.{lost}.hdf5").unlink()
    assert f"snap.{lost}.hdf5" in orbis.refusal("info", "snap", ranks=ranks)


def test_a_set_with_a_file_of_another_time_is_refused(orbis):
    write_set(orbis.folder, make_bodies(), ".hdf5")
    with h5py.File(orbis.folder / "snap.2.hdf5", "a") as file:
        file["Header"].attrs["Time"] = 1
    assert "another snapshot" in orbis.refusal("info", "snap")


@pytest.mark.parametrize(
    "options",
    [
        {"types": 2, "real": "f4", "whole": "u4"},
        {"types": 7, "real": ">f8", "whole": ">i4"},
        {"whole": "f8"},
        {"compression": "gzip", "shuffle": True},
    ],
    ids=str,
)
def test_hdf5_in_any_storage(orbis, options):
    bodies = make_bodies((0, 20000))
    write_hdf5(orbis.folder / "in", bodies, {"Time": [3.0], "BoxSize": [0, 0, 0]}, **options)
    found, stated = as_read(orbis, "in")
    assert_same(found, bodies)
    assert stated["Time"] == 3


def test_a_mass_table_wins_over_masses(orbis):
    bodies = make_bodies()
    write_hdf5(orbis.folder / "in", bodies, {"MassTable": [0, 0, 9, 0, 0, 0]})
    bodies["mass"][bodies["type"] == 2] = 9
    assert_same(as_read(orbis, "in")[0], bodies)


@pytest.mark.parametrize("group", ["Header", "Parameters", "Units"])
@pytest.mark.parametrize("stated, constant", [(0, G_GALACTIC), (1, 1)])
def test_units_are_found_in_any_group_and_a_stated_g_wins(orbis, group, stated, constant):
    write_hdf5(orbis.folder / "in", make_bodies())
    with h5py.File(orbis.folder / "in", "a") as file:
        file.require_group(group).attrs.update(GALACTIC | {"GravityConstantInternal": stated})
    assert as_read(orbis, "in")[1]["GravityConstantInternal"] == pytest.approx(constant)


def test_units_that_contradict_the_file_are_refused(orbis):
    write_hdf5(orbis.folder / "in", make_bodies(), GALACTIC)
    assert "are galactic" in orbis.refusal("info", "in", "units.system=nbody")


def test_cosmological_swift_takes_gadgets_conventions(orbis):
    bodies, a, h = make_bodies(), 0.25, 0.5
    header = {"BoxSize": [80.0] * 3, "Time": [0.002], "Scale-factor": [a], "Redshift": [3.0]}
    cosmology = {"Cosmological run": [1], "h": [h], "Omega_m": [0.3], "Omega_lambda": [0.7]}
    write_hdf5(orbis.folder / "in", bodies, header, {"Units": SWIFT_UNITS, "Cosmology": cosmology}, types=7)
    found, stated = as_read(orbis, "in")
    bodies["pos"] *= h
    bodies["mass"] *= h
    bodies["vel"] /= a**0.5
    assert_same(found, bodies)
    assert [stated[key] for key in ("Time", "BoxSize", "HubbleParam", "Omega0")] == [a, 40, h, 0.3]
    assert stated["GravityConstantInternal"] == pytest.approx(G_GALACTIC / 1e3)


def test_isolated_swift_keeps_its_numbers(orbis):
    bodies = make_bodies()
    groups = {"Units": SWIFT_UNITS, "Cosmology": {"Cosmological run": [0], "h": [0.7]}}
    write_hdf5(orbis.folder / "in", bodies, {"Time": [1.0], "Scale-factor": [1.0]}, groups)
    found, stated = as_read(orbis, "in")
    assert_same(found, bodies)
    assert (stated["Time"], stated["ComovingIntegrationOn"]) == (1, 0)


@pytest.mark.parametrize("box, length", [(100, 1e3 * KPC), (1e5, KPC)])
def test_music_has_the_units_that_give_its_box_the_right_density(orbis, box, length):
    bodies = make_bodies((0, 8))
    mass = 0.3 * 27.7537 * 100**3 / 8
    header = gadget_header(
        counts_of(bodies), masses=(0, mass, 0, 0, 0, 0), time=0.02, redshift=49, box=(box, 0.3, 0.7, 0.68)
    )
    write_gadget(orbis.folder / "in", bodies, header, tabled=[1])
    stated = as_read(orbis, "in")[1]
    assert stated["UnitLength_in_cm"] == pytest.approx(length)
    assert (stated["ComovingIntegrationOn"], stated["HubbleParam"]) == (1, 0.68)


@pytest.mark.parametrize(
    "options",
    [{}, {"order": "<"}, {"order": "<", "padded": False}, {"position": "f8"}]
    + [{"position": "f8", "velocity": "f8"}],
    ids=str,
)
def test_tipsy_standard_and_native(orbis, options):
    bodies = make_bodies((3, 7, 0, 0, 4))
    write_tipsy(orbis.folder / "in", bodies, time=1.25, **options)
    found, stated = as_read(orbis, "in")
    assert_same(found, numbered(bodies))
    assert stated["Time"] == 1.25


@pytest.mark.parametrize("kind, ranks", [("text", 3), (">i4", 2), (">i8", 1)])
def test_tipsy_takes_ids_and_units_from_beside_it(orbis, kind, ranks):
    bodies = make_bodies((0, 7, 0, 0, 4))
    write_tipsy(orbis.folder / "run.000128", bodies)
    text = "".join(f"{number}\n" for number in (11, *bodies["id"])).encode()
    ids = text if kind == "text" else struct.pack(">i", 11) + bodies["id"].astype(kind).tobytes()
    (orbis.folder / "run.000128.iord").write_bytes(ids)
    (orbis.folder / "run.param").write_text("nSteps = 9\ndKpcUnit = 2 # kpc\ndMsolUnit = 2.3e5\n")
    found, stated = as_read(orbis, "run.000128", ranks=ranks)
    assert_same(found, bodies)
    assert stated["GravityConstantInternal"] == 1
    assert stated["UnitLength_in_cm"] == pytest.approx(2 * KPC)
    assert stated["UnitMass_in_g"] == pytest.approx(2.3e5 * MSUN)


@pytest.mark.parametrize("kind", WRITERS)
def test_content_tells_the_format_whatever_the_name(orbis, kind):
    WRITERS[kind](orbis.folder / "bodies.csv", make_bodies((0, 5)))
    assert kind in orbis("info", "bodies.csv").stdout.splitlines()[0].lower()


def test_gadget2_galaxies_in_both_byte_orders(orbis, data):
    little, _ = as_read(orbis, data / "gadget2/galaxy_littleendian.dat")
    assert_same(as_read(orbis, data / "gadget2/galaxy_bigendian.dat", ranks=3)[0], little)
    assert list(counts_of(little)) == [0, 40000, 20000, 0, 0, 0]
    assert 0.5 * little["mass"] @ np.sum(little["vel"] ** 2, 1) == pytest.approx(4.208e5, rel=1e-3)


def test_gadget2_cosmology_whose_header_lacks_its_box(orbis, data):
    keys = ["box.size=50000", "cosmology.omega_matter=0.3", "cosmology.hubble=0.7"]
    bodies, stated = as_read(orbis, data / "gadget2/lcdm_gas_littleendian.dat", *keys)
    assert list(counts_of(bodies)[:2]) == [32**3, 32**3]
    assert (stated["Redshift"], stated["UnitLength_in_cm"]) == pytest.approx((10, KPC))


@pytest.mark.parametrize("name", ["g4_hdf5_split_000", "g4_format1_000", "g2header_format2_000"])
def test_gadget4_gives_the_same_bodies_in_every_format(orbis, data, name):
    expected, stated = as_read(orbis, data / "gadget4/g4_hdf5_000.hdf5")
    assert stated["GravityConstantInternal"] == 1 and list(counts_of(expected)[1:3]) == [2000, 1000]
    found, _ = as_read(orbis, data / "gadget4" / name)
    assert_same(np.sort(found, order="id"), np.sort(expected, order="id"), rtol=1e-7)


@pytest.mark.parametrize("stated", [0.677, 67.7, 6.77])
@pytest.mark.parametrize("kind", ["hdf5", "gadget"])
def test_a_hubble_constant_in_the_place_of_h(orbis, kind, stated):
    bodies, path = make_bodies(), orbis.folder / "in"
    if kind == "hdf5":
        write_hdf5(
            path, bodies, {"Time": 0.5, "Redshift": 1, "BoxSize": 9, "Omega0": 1, "HubbleParam": stated}
        )
    else:
        write_gadget(
            path, bodies, gadget_header(counts_of(bodies), time=0.5, redshift=1, box=(9, 1, 0, stated))
        )
    if stated == 6.77:
        assert "h 6.77" in orbis.refusal("info", "in")
    else:
        found, header = as_read(orbis, "in")
        assert header["HubbleParam"] == pytest.approx(0.677, rel=1e-15)
        assert_same(found, bodies)
