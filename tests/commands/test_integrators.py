"""Time stepping, against exact orbits and conserved quantities."""

import re

import numpy as np
import pytest
from galaxy_tools import NBODY, keys, length, load, part, read_log, write_table

ORDERS = {
    "leapfrog": 2,
    "euler": 1,
    "euler-cromer": 1,
    "rk4": 4,
    **{f"adams{order}": order for order in range(1, 6)},
    "cash-karp": 5,
    "dormand-prince": 5,
    "verner": 6,
    "fehlberg": 7,
    "trapezoid": 2,
    "lobatto": 4,
    "gauss-legendre": 6,
}
EMBEDDED = ["cash-karp", "dormand-prince", "verner", "fehlberg"]
UNSOFTENED = ["input.file=bodies.txt", NBODY, "gravity.softening=0"]


def run(orbis, *words, ranks=1, **time):
    """The last snapshot and the diagnostics."""
    folder = orbis.folder / f"run{len(list(orbis.folder.glob('run*')))}"
    orbis("run", *words, *keys("time", **time), f"output.dir={folder}", ranks=ranks)
    return load(max(folder.glob("snapshot_*"))), read_log(folder / "diagnostics.csv")


def worst_energy_error(log):
    return abs(log["energy_error"]).max()


def kepler(eccentricity, time):
    """The relative position and velocity for G M = a = 1, from pericentre."""
    anomaly = time
    for _ in range(300):
        anomaly = time + eccentricity * np.sin(anomaly)
    minor, rate = np.sqrt(1 - eccentricity**2), 1 / (1 - eccentricity * np.cos(anomaly))
    x = np.array([np.cos(anomaly) - eccentricity, minor * np.sin(anomaly), 0])
    return x, rate * np.array([-np.sin(anomaly), minor * np.cos(anomaly), 0])


def write_binary(orbis, eccentricity):
    x, v = kepler(eccentricity, 0)
    write_table(orbis.folder / "bodies.txt", [0.25 * x, -0.75 * x], [0.25 * v, -0.75 * v], [0.75, 0.25])


def kepler_error(bodies, eccentricity, time):
    return length(bodies.x[0] - bodies.x[1] - kepler(eccentricity, time)[0])


@pytest.mark.parametrize("precision", ["double", "quad"])
@pytest.mark.parametrize("method", ORDERS)
def test_order_on_a_kepler_orbit(orbis, method, precision):
    write_binary(orbis, 0.3)
    order = ORDERS[method]
    step = 2.0 ** -(9 if order == 1 else 7 if "adams" in method else 4 if order > 5 else 6)
    errors = [
        kepler_error(
            run(orbis, *UNSOFTENED, integrator=method, precision=precision, adaptive="no", step=h, end=2)[0],
            0.3,
            2,
        )
        for h in (step, step / 2)
    ]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.35)


@pytest.mark.parametrize("method", EMBEDDED)
def test_error_follows_the_tolerance(orbis, method):
    write_binary(orbis, 0.9)
    for tolerance in (1e-7, 1e-11):
        bodies, log = run(orbis, *UNSOFTENED, integrator=method, tolerance=tolerance, step=0.5, end=7)
        assert kepler_error(bodies, 0.9, 7) < 5000 * tolerance
        assert log["step_size"][1:].min() < log["step_size"].max() / 10


def write_figure_eight(orbis):
    """Chenciner & Montgomery (2000), with the initial values of Simo."""
    x, v = np.array([0.97000436, -0.24308753, 0]), np.array([-0.93240737, -0.86473146, 0])
    write_table(orbis.folder / "bodies.txt", [x, -x, 0 * x], [-v / 2, -v / 2, v])
    return np.array([x, -x, 0 * x])


@pytest.mark.parametrize(("method", "ranks"), [("verner", 5), ("gauss-legendre", 1), ("adams5", 1)])
def test_figure_eight_closes(orbis, method, ranks):
    start = write_figure_eight(orbis)
    time = {"integrator": method, "adaptive": "no", "step": 0.005} if ranks == 1 else {"integrator": method}
    bodies, _ = run(orbis, *UNSOFTENED, "output.diagnostics_interval=1", end=6.32591398, ranks=ranks, **time)
    assert length(bodies.x - start).max() < 2e-7


def test_pythagorean_problem_loses_its_lightest_body(orbis):
    """Szebehely & Peters (1967): it leaves near t = 60 at about 71 degrees, and the others stay bound."""
    write_table(orbis.folder / "bodies.txt", [[1, 3, 0], [-2, -1, 0], [1, -1, 0]], m=[3, 4, 5])
    bodies, log = run(orbis, *UNSOFTENED, integrator="fehlberg", tolerance=1e-14, end=80)
    assert length(bodies.x[0]) > 30 and length(bodies.x[1] - bodies.x[2]) < 1.2
    assert np.degrees(np.arctan2(bodies.x[0, 1], bodies.x[0, 0])) == pytest.approx(71.4, abs=0.3)
    assert worst_energy_error(log) < 1e-8


@pytest.mark.parametrize(
    ("time", "ranks", "bound"),
    [
        ({"integrator": "fehlberg", "tolerance": 1e-16}, 1, 1e-14),
        ({"integrator": "fehlberg", "tolerance": 1e-27, "precision": "quad"}, 1, 1e-23),
        (
            {
                "integrator": "gauss-legendre",
                "adaptive": "no",
                "step": 1e-4,
                "precision": "quad",
                "end": 0.05,
            },
            2,
            1e-23,
        ),
    ],
)
def test_energy_to_the_last_digits(orbis, time, ranks, bound):
    write_figure_eight(orbis)
    assert 0 < worst_energy_error(run(orbis, *UNSOFTENED, ranks=ranks, **({"end": 6.3} | time))[1]) < bound


@pytest.mark.parametrize("method", ORDERS)
def test_default_steps_keep_the_energy_through_a_close_passage(orbis, method):
    write_binary(orbis, 0.9)
    _, log = run(orbis, "input.file=bodies.txt", NBODY, "gravity.softening=0.003", integrator=method, end=0.5)
    assert worst_energy_error(log) < 1e-2


def test_adams_keeps_its_order_across_uneven_snapshots(orbis):
    write_binary(orbis, 0.3)
    times = "output.times=0.1000001,0.333,0.7999999,1.234"
    bodies, _ = run(orbis, *UNSOFTENED, times, integrator="adams5", adaptive="no", step=0.005, end=2)
    assert kepler_error(bodies, 0.3, 2) < 1e-9


PLUMMER = [NBODY, "galaxy.a.bodies=2000", "gravity.softening=0.05"]


def lagrangian_radii(bodies):
    return np.percentile(length(bodies.x - np.median(bodies.x, axis=0)), [10, 50, 80])


def test_plummer_sphere_lasts_fifty_crossing_times(orbis):
    sphere = [NBODY, "galaxy.a.bodies=6000", "gravity.softening=0.06", "gravity.accuracy=5e-3"]
    crossing = (3 * np.pi / 32) ** -1.5  # G M^(5/2) / (2 |E|)^(3/2)
    start, _ = run(orbis, *sphere, end=0)
    end, log = run(orbis, *sphere, "output.diagnostics_interval=20", end=50 * crossing, eta=0.025, step=0.5)
    np.testing.assert_allclose(lagrangian_radii(end), lagrangian_radii(start), rtol=0.1)
    assert worst_energy_error(log) < 1e-2


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("method", ["leapfrog", "rk4", "adams3", "dormand-prince", "lobatto"])
def test_trees_agree_with_exact_forces(orbis, method, ranks):
    exact, _ = run(
        orbis, *PLUMMER, "gravity.solver=direct", integrator="rk4", adaptive="no", step=0.02, end=0.4
    )
    bodies, log = run(orbis, *PLUMMER, integrator=method, step=0.1, end=0.4, ranks=ranks)
    assert np.percentile(length(bodies.x - exact.x), 99) < 3e-4
    assert worst_energy_error(log) < 2e-4


def test_a_fine_tolerance_tightens_the_forces_or_is_refused(orbis):
    words = ["run", *PLUMMER, "time.end=0.05", "time.integrator=verner"]
    assert "gravity.accuracy=2e-05" in orbis(*words, "time.tolerance=2e-6", "output.dir=a").stderr
    assert "gravity.solver=direct" in orbis(*words, "time.tolerance=1e-9", "output.dir=b").stderr
    assert worst_energy_error(read_log(orbis.folder / "b/diagnostics.csv")) < 1e-9
    for solver in ("fmm", "tree"):
        assert "time.tolerance" in orbis.refusal(*words, "time.tolerance=1e-9", f"gravity.solver={solver}")
    assert "quad" in orbis.refusal(*words, "time.tolerance=1e-20")


@pytest.mark.parametrize("ranks", [1, 3])
def test_individual_steps_follow_a_shared_one_around_a_black_hole(orbis, ranks):
    """The few bodies near the hole form an inner system."""
    words = [NBODY, "galaxy.a.model=hernquist", "galaxy.a.bodies=3000"]
    orbis("ic", *words, "-o", "sphere.hdf5")
    sphere = load(orbis.folder / "sphere.hdf5")
    radii = np.geomspace(0.004, 0.03, 12)
    angles = np.arange(12.0)
    x = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    v = np.sqrt(0.02 / radii)[:, None] * np.column_stack([-np.sin(angles), np.cos(angles), 0 * angles])
    sphere = part(sphere, length(sphere.x - np.median(sphere.x, axis=0)) > 0.1)
    x = np.vstack([[0, 0, 0], x, sphere.x - np.median(sphere.x, axis=0)])
    masses = np.r_[0.02, np.full(12, 1e-7), sphere.m]
    write_table(orbis.folder / "bodies.txt", x, np.vstack([[0, 0, 0], v, sphere.v]), masses)
    words = ["input.file=bodies.txt", NBODY, "gravity.softening=0.001"]
    bodies, log = run(orbis, *words, step=0.05, end=0.1, ranks=ranks)
    np.testing.assert_allclose(length(bodies.x[1:13] - bodies.x[0]), radii, rtol=0.01)
    shared, _ = run(orbis, *words, "gravity.accuracy=1e-2", adaptive="no", step=0.1 / 1024, end=0.1)
    assert length(bodies.x[0] - shared.x[0]) < 2e-5 and np.percentile(length(bodies.x - shared.x), 99) < 2e-4
    assert log["force_evaluations"][-1] < 0.05 * 0.1 / log["step_size"][1:].min()


def test_a_fast_light_body_does_not_jump_over_a_black_hole(orbis):
    speed, impact = 5.0, 0.5
    x, v = [[0, 0, 0], [-2000, impact, 0], [0, 1e5, 0]], [[0, 0, 0], [speed, 0, 0], [0, 0, 0]]
    write_table(orbis.folder / "bodies.txt", x, v, [1, 0, 0])
    bodies, _ = run(orbis, "input.file=bodies.txt", NBODY, "gravity.softening=0.1", step=800, end=800)
    deflection = 2 * np.arctan(1 / (impact * speed**2))
    assert -np.arctan2(bodies.v[1, 1], bodies.v[1, 0]) == pytest.approx(deflection, rel=0.02)
    assert length(bodies.v[1]) == pytest.approx(speed, rel=1e-3)


def test_changing_steps_does_not_make_energy_drift(orbis):
    """Without the centred choice of steps, 300 of these orbits drift a hundred times as far."""
    write_binary(orbis, 0.8)
    words = [
        "input.file=bodies.txt",
        NBODY,
        "gravity.softening=0.02",
        f"output.diagnostics_interval={2 * np.pi}",
    ]
    _, log = run(orbis, *words, step=2 * np.pi / 16, end=600 * np.pi)
    assert abs(np.median(log["energy_error"][-20:]) - np.median(log["energy_error"][1:21])) < 2e-3


def assert_stopped(orbis, pattern, *words, ranks=1):
    """With the time and the body, and with the output so far."""
    message = orbis.refusal("run", *words, "output.interval=0.5", "time.end=3", status=1, ranks=ranks)
    assert re.search(pattern, message) and re.search(r"body [12]\b", message)
    time = float(re.search(r"at t = ([-+.e\d]+)", message)[1])
    assert len(list(orbis.folder.glob("output/snapshot_*.hdf5"))) == 1 + int(time / 0.5)
    assert read_log(orbis.folder / "output/diagnostics.csv")["time"][-1] <= time
    return time


@pytest.mark.parametrize(
    ("time", "pattern", "ranks"),
    [
        ({"integrator": "dormand-prince"}, "colliding", 1),
        ({"integrator": "verner", "precision": "quad"}, "colliding", 3),
        ({"adaptive": "no", "step": 0.01}, "collided", 1),
        ({"integrator": "rk4", "adaptive": "no", "step": 0.003}, "collided", 2),
        ({"integrator": "adams4", "adaptive": "no", "step": 0.003}, "collided", 1),
        ({"integrator": "gauss-legendre", "adaptive": "no", "step": 0.01}, "converge|collided", 1),
        ({"integrator": "trapezoid", "adaptive": "no", "step": 0.01}, "converge", 1),
    ],
)
def test_a_collision_stops_the_run(orbis, time, pattern, ranks):
    write_table(orbis.folder / "bodies.txt", [[1, 0, 0], [-1, 0, 0]])
    stopped = assert_stopped(orbis, pattern, *UNSOFTENED, *keys("time", **time), ranks=ranks)
    assert stopped == pytest.approx(np.pi / np.sqrt(2), abs=0.03)


@pytest.mark.parametrize("method", ["leapfrog", "rk4", "cash-karp"])
def test_the_least_step_is_never_a_clamp(orbis, method):
    write_table(orbis.folder / "bodies.txt", [[1, 0, 0], [-1, 0, 0]])
    words = ["input.file=bodies.txt", NBODY, "gravity.softening=0.001", f"time.integrator={method}"]
    assert 1.5 < assert_stopped(orbis, "time.min_step", *words, "time.min_step=1e-3") < 2.23


@pytest.mark.parametrize("method", ["leapfrog", "rk4"])
def test_zero_softening_needs_fixed_steps_or_an_embedded_method(orbis, method):
    write_binary(orbis, 0)
    message = orbis.refusal("run", *UNSOFTENED, "time.end=1", f"time.integrator={method}")
    assert "time.adaptive = no" in message and "embedded" in message


def test_a_derived_fixed_step_is_safe(orbis):
    write_binary(orbis, 0.5)
    bodies, _ = run(orbis, *UNSOFTENED, adaptive="no", end=7)
    assert kepler_error(bodies, 0.5, 7) < 5e-3
