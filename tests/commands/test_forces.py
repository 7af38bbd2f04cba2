"""orbis forces: its file and its report. tests/unit/test_gravity.c tries the solver on many more systems."""

import json

import h5py
import numpy as np
import pytest
from galaxy_tools import NBODY, length
from snapshot_files import BODY, G_GALACTIC, write_hdf5

FIELDS = ["Coordinates", "Masses", "ParticleIDs", "Acceleration", "Potential"]


def clumps(seed, count=1500):
    """Clumps of random sizes, masses and types, with IDs that no double holds."""
    random = np.random.default_rng(seed)
    bodies = np.zeros(count, BODY)
    clump = np.sort(random.integers(0, 5, count))
    bodies["type"], bodies["id"] = 1 + clump, 2**62 + random.permutation(count)
    bodies["mass"] = (10 ** random.uniform(-3, 0, 5) * [1, 1, 1, 1, 0])[clump]
    sizes = 10 ** random.uniform(-3, 0.5, (5, 3))
    bodies["pos"] = random.normal(size=(5, 3))[clump] + sizes[clump] * random.standard_t(3, (count, 3))
    return bodies, np.r_[0, 10 ** random.uniform(-4, -1, 5)]


def evaluate(orbis, bodies, softening, *words, **machine):
    write_hdf5(orbis.folder / "in.hdf5", bodies)
    lengths = "gravity.softening=" + ",".join(map(str, softening))
    process = orbis(
        "forces", "in.hdf5", lengths, "gravity.kernel=plummer", *words, "-o", "out.hdf5", **machine
    )
    with h5py.File(orbis.folder / "out.hdf5") as file:
        groups = [group for name, group in file.items() if name.startswith("PartType")]
        out = {name: np.concatenate([group[name] for group in groups]) for name in FIELDS}
    order = np.argsort(out["ParticleIDs"])[np.argsort(np.argsort(bodies["id"]))]
    assert np.array_equal(out["ParticleIDs"][order], bodies["id"])
    assert np.array_equal(out["Coordinates"][order], bodies["pos"])
    return out["Acceleration"][order], out["Potential"][order], json.loads(process.stdout)


def exact(bodies, softening):
    offsets = bodies["pos"] - bodies["pos"][:, None]
    lengths = softening[bodies["type"]]
    inverse = 1 / np.hypot(length(offsets), np.maximum.outer(lengths, lengths))
    np.fill_diagonal(inverse, 0)
    return np.einsum("ij,ijk->ik", bodies["mass"] * inverse**3, offsets), -inverse @ bodies["mass"]


@pytest.mark.parametrize("seed", range(12))
def test_random_clumps_keep_the_promise_in_each_type(orbis, seed):
    bodies, softening = clumps(seed)
    accuracy, ranks = [1e-2, 1e-3, 1e-4, 1e-5][seed % 4], [1, 2, 7][seed % 3]
    words = [NBODY, f"gravity.accuracy={accuracy}"]
    acceleration, potential, report = evaluate(orbis, bodies, softening, *words, ranks=ranks)
    true_acceleration, true_potential = exact(bodies, softening)
    errors = length(acceleration - true_acceleration) / length(true_acceleration)
    assert errors.max() < 20 * accuracy and report["error_p99"] < accuracy
    assert all(np.percentile(errors[bodies["type"] == kind], 99) < accuracy for kind in range(1, 6))
    np.testing.assert_allclose(potential, true_potential, rtol=3 * accuracy)
    assert (report["bodies"], report["ranks"], report["threads"]) == (1500, ranks, 1)


def test_direct_forces_carry_the_units(orbis):
    bodies, softening = clumps(0, 300)
    acceleration, potential, _ = evaluate(
        orbis, bodies, softening, "units.system=galactic", "gravity.solver=direct", ranks=3
    )
    true_acceleration, true_potential = exact(bodies, softening)
    assert (length(acceleration / G_GALACTIC - true_acceleration) < 1e-11 * length(true_acceleration)).all()
    np.testing.assert_allclose(potential / G_GALACTIC, true_potential, rtol=1e-11)


@pytest.mark.parametrize("vectors", ["auto", "portable"])
def test_mutual_sums_are_exact_and_ignore_the_thread_count(orbis, vectors):
    bodies, softening = clumps(3, 2203)
    bodies["pos"][::70] = bodies["pos"][0]
    words = [NBODY, "gravity.solver=direct", "gravity.device=cpu", f"gravity.vectors={vectors}"]
    one, three = (
        evaluate(orbis, bodies, softening, *words, env={"OMP_NUM_THREADS": count}) for count in "13"
    )
    assert np.array_equal(one[0], three[0]) and np.array_equal(one[1], three[1])
    true_acceleration, true_potential = exact(bodies, softening)
    assert (length(one[0] - true_acceleration) < 1e-12 * length(true_acceleration)).all()
    np.testing.assert_allclose(one[1], true_potential, rtol=1e-13)


def test_the_report_accounts_for_the_time(orbis):
    report = evaluate(orbis, *clumps(1), NBODY, "gravity.device=cpu", "--repeat", 3)[2]
    assert report["device"] == "cpu" and report["imbalance"] == 1 and report["interactions"] > 1500
    assert 0 < sum(report["phases"].values()) <= report["seconds"] + 1e-5


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["gravity.softening=0.1"], "units.system"),
        ([NBODY], "gravity.softening"),
        ([NBODY, "gravity.softening=0,0.1"], "type 2"),
        ([NBODY, "gravity.softening=0.1", "gravity.accuracy=1e-7"], "gravity.accuracy"),
        ([NBODY, "gravity.softening=0.1", "-o", "in.hdf5"], "input"),
    ],
)
def test_nothing_is_guessed(orbis, words, named):
    write_hdf5(orbis.folder / "in.hdf5", clumps(0, 50)[0])
    assert named in orbis.refusal("forces", "in.hdf5", *words, ranks=2)
