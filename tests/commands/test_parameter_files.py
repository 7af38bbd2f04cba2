"""Parameter files, the command line, and the commands that describe: help and info."""

import h5py
import numpy as np
import pytest
from snapshot_files import assert_same, make_bodies, read_hdf5, write_hdf5

CLEAN = """[units]
system = nbody
[galaxy.host]
bodies = 100
mass = 2.5
position = 1, -2, 3
"""
VARIANTS = {
    "capitals": CLEAN.upper(),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "indented": CLEAN.replace("\n", "  \n\t "),
    "no spaces": CLEAN.replace(" ", "").rstrip(),
    "spaces in brackets": CLEAN.replace("[", "[ ").replace("]", " ]"),
    "comments": "; top\n" + CLEAN.replace("\n", " # a = b ; é\n\n"),
    "long lines": CLEAN.replace("\n", " # " + "x" * 5000 + "\n").replace(" = ", " " * 300 + "=" + " " * 300),
    "colons and quotes": CLEAN.replace(" = nbody", ': "nbody"'),
    "other numbers": CLEAN.replace("100", "1e2").replace("2.5", "0.25D+01").replace("1, -2, 3", "[1 -2 3]"),
    "copied from a page": CLEAN.replace(" ", "\u00a0").replace("-", "\u2212"),
}


def parameters_in_force(orbis, text, *keys):
    (orbis.folder / "p.ini").write_bytes(text.encode())
    orbis("ic", "p.ini", *keys, "-o", "out.hdf5")
    with h5py.File(orbis.folder / "out.hdf5") as file:
        return file["Orbis"].attrs["Parameters"].decode()


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(orbis, variant):
    assert parameters_in_force(orbis, VARIANTS[variant]) == parameters_in_force(orbis, CLEAN)


def test_the_command_line_wins_and_the_values_in_force_read_back(orbis):
    in_force = parameters_in_force(orbis, CLEAN, "Galaxy.Host.Mass=7")
    assert read_hdf5(orbis.folder / "out.hdf5")[0]["mass"].sum() == pytest.approx(7)
    assert parameters_in_force(orbis, in_force) == in_force


def test_a_path_is_relative_to_its_parameter_file(orbis):
    folder = orbis.folder / "données 银河"
    inner = "/".join(["a long name"] * 30) + "/N=12 #1.hdf5"
    (folder / inner).parent.mkdir(parents=True)
    write_hdf5(folder / inner, make_bodies())
    (folder / "p.ini").write_text(f'[input]\nfile = "{inner}"  # quoted for its hash\n')
    orbis("ic", folder.name + "/p.ini", "-o", "out.hdf5", ranks=2)
    assert_same(read_hdf5(orbis.folder / "out.hdf5")[0], make_bodies())


@pytest.mark.parametrize(
    "line, cause, ranks",
    [
        ("[gravity]\nsoftning = 1", "p.ini:8: unknown key 'gravity.softning'; did you mean", 1),
        ("colour = red", "p.ini:7: unknown key", 3),
        ("mass = 3", "p.ini:7: galaxy.host.mass is already given at p.ini:5", 1),
        ("radius = nan", "p.ini:7: galaxy.host.radius must be a number above 0", 3),
        ("radius = 1,5", "not '1,5'", 1),
        ("radius = 2 kpc", "not '2 kpc'", 1),
        ("radius =", "not ''", 1),
        ("velocity = 1, 2", "three numbers", 1),
        ("radius 2", "p.ini:7: expected '[section]' or 'key = value'", 1),
        ("galaxy.a]b.bodies = 1", "p.ini:7: the section of", 1),
        ("[time", "p.ini:7: expected", 1),
    ],
)
def test_a_wrong_line_is_named(orbis, line, cause, ranks):
    (orbis.folder / "p.ini").write_text(CLEAN + line)
    assert cause in orbis.refusal("ic", "p.ini", "-o", "out.hdf5", ranks=ranks)


def test_a_snapshot_in_place_of_a_parameter_file_gets_the_remedy(orbis):
    write_hdf5(orbis.folder / "in.hdf5", make_bodies())
    assert "input.file=in.hdf5" in orbis.refusal("ic", "in.hdf5", "-o", "out.hdf5", ranks=2)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("inf x", "did you mean 'info'"),
        ("convert a", "a file name is missing"),
        ("info a b", "unexpected argument b"),
        ("info a -o b", "unknown option -o"),
        ("forces a -o", "a value must follow -o"),
        ("forces a --repeat 0", "--repeat takes"),
        ("ic units.system=nbody", "add -o"),
        ("ic absent.ini -o out.hdf5", "cannot read absent.ini"),
        ("help gravity.softning", "did you mean 'gravity.softening'"),
    ],
)
def test_bad_usage(orbis, words, cause):
    assert cause in orbis.refusal(*words.split())


@pytest.mark.parametrize(
    "words, shown",
    [
        ("--help", "orbis convert IN OUT"),
        ("forces --help", "--repeat K"),
        ("help keys", "gravity.accuracy = 1e-3"),
        ("help gravity", "gravity.kernel = spline"),
        ("help Softening", "Plummer-equivalent"),
        ("help markdown", "## [gravity]"),
    ],
)
def test_help(orbis, words, shown):
    assert shown in orbis(*words.split()).stdout


@pytest.mark.parametrize("ranks", [1, 3])
def test_info_sums_over_all_bodies_once(orbis, ranks):
    bodies = make_bodies()
    write_hdf5(orbis.folder / "N=12.hdf5", bodies, {"Time": 4.5})
    lines = orbis("info", "N=12.hdf5", ranks=ranks).stdout.splitlines()
    facts = {line[:16].strip(): line[16:] for line in lines}
    assert len(facts) == len(lines)
    assert (facts["bodies"], facts["time"], facts["units"]) == ("12", "4.5", "unknown")
    assert facts["type 2"].startswith("5 bodies")
    centre = np.average(bodies["pos"], 0, bodies["mass"])
    assert [float(x) for x in facts["centre of mass"].split(",")] == pytest.approx(centre, rel=1e-5)
    assert float(facts["kinetic energy"]) == pytest.approx(bodies["mass"] @ np.sum(bodies["vel"] ** 2, 1) / 2)
