"""[orbit], and quantities with units."""

import re

import h5py
import numpy as np
import pytest
from galaxy_tools import NBODY, generate, keys, length, mean, part

PAIR = [NBODY, *keys("galaxy.a", bodies=300, mass=3), *keys("galaxy.b", bodies=100, mass=1)]
KILOPARSEC_PER_KM_S_IN_GYR = 0.9777922


def relative(bodies):
    first, second = part(bodies, bodies.galaxy == 1), part(bodies, bodies.galaxy == 2)
    return mean(second, "x") - mean(first, "x"), mean(second, "v") - mean(first, "v")


def time_to_fall(pericentre, eccentricity, separation, attraction=4):
    """The integral of dr over the radial speed, with r = pericentre + u^2."""
    top = np.sqrt(separation - pericentre)
    u = (np.arange(100_000) + 0.5) * top / 100_000
    r = pericentre + u * u
    energy = (eccentricity - 1) / pericentre if pericentre else 0
    speed = np.sqrt(attraction * (energy + 2 / r - pericentre * (1 + eccentricity) / r**2))
    return np.mean(2 * u / speed) * top


@pytest.mark.parametrize("pericentre, eccentricity", [(2, 0.9), (2, 1), (2, 1.0000001), (2, 3), (0, 1)])
def test_galaxies_start_on_the_conic_asked_for(orbis, pericentre, eccentricity):
    orbit = keys("orbit", pericentre=pericentre, eccentricity=eccentricity, separation=30)
    bodies, said = generate(orbis, *PAIR, *orbit)
    assert np.append(mean(bodies, "x"), mean(bodies, "v")) == pytest.approx(0, abs=1e-12)
    x, v = relative(bodies)
    spin = np.cross(x, v)
    assert length(x) == pytest.approx(30) and x @ v < 0
    assert spin == pytest.approx([0, 0, np.sqrt(4 * pericentre * (1 + eccentricity))], abs=1e-10)
    assert np.cross(v, spin) / 4 - x / 30 == pytest.approx([eccentricity, 0, 0], abs=1e-10)
    expected = time_to_fall(pericentre, eccentricity, 30)
    assert float(re.search(r"at time (\S+)", said)[1]) == pytest.approx(expected, rel=1e-3)


def test_an_ellipse_may_start_at_its_apocentre_and_a_circle_anywhere(orbis):
    bodies, said = generate(orbis, *PAIR, *keys("orbit", pericentre=2, eccentricity=0.5))
    assert relative(bodies)[0] == pytest.approx([-6, 0, 0], abs=1e-6)
    assert f"at time {np.pi * np.sqrt(4**3 / 4):.4g}" in said
    x, v = relative(generate(orbis, *PAIR, *keys("orbit", pericentre=16, eccentricity=0))[0])
    assert np.append(x, v) == pytest.approx([16, 0, 0, 0, 0.5, 0], abs=1e-12)


def test_impact_parameter_and_speed_hold_at_the_start(orbis):
    x, v = relative(generate(orbis, *PAIR, *keys("orbit", impact_parameter=5, speed=0.7, separation=13))[0])
    assert np.append(x, v) == pytest.approx([12, 5, 0, -0.7, 0, 0], abs=1e-12)


@pytest.mark.parametrize(
    "words, cause",
    [
        (keys("orbit", pericentre=2, speed=1), "both given"),
        (keys("orbit", separation=2), "needs a pericentre"),
        (keys("orbit", pericentre=2, separation=1), "never has a separation of 1"),
        (keys("orbit", pericentre=2, eccentricity=0.5, separation=7), "apocentre, 6"),
        (keys("orbit", pericentre=0, eccentricity=2), "head-on"),
        (keys("orbit", impact_parameter=5, speed=1, separation=4), "less than the impact parameter"),
        (["orbit.pericentre=2", "galaxy.b.position=1,0,0"], "both place"),
        (["galaxy.a.radius=2 kpc"], "no physical scale"),
        (["units.system=cosmological", "galaxy.a.radius=2 kpc"], "1/h"),
        (["units.system=galactic", "galaxy.a.radius=2 Gyr"], "kpc, pc"),
        (["units.system=galactic", "galaxy.a.position=2 kpc, 3, 0"], "three numbers"),
        (["units.system=galactic", "output.times=1 Gyr, 20 Myr"], "must increase"),
        (["background.mass=3"], "[background.host]"),
        (keys("background.host", model="nfw", mass=1, radius=1), "concentration is missing"),
    ],
)
def test_a_contradiction_is_refused(orbis, words, cause):
    assert cause in orbis.refusal("ic", *PAIR, *words, "-o", "out.hdf5")


def stored_parameters(path):
    with h5py.File(path) as file:
        return next(value for value in file["Orbis"].attrs.values() if b"[time]" in np.bytes_(value)).decode()


def test_quantities_with_units_are_the_bare_numbers_they_stand_for(orbis):
    common = ["galaxy.g.bodies=50", "galaxy.g.model=disc"]
    bare = keys("galaxy.g", mass=100, radius=0.5, position="1000,0,2", velocity="0,3,4", inclination=90)
    typed = keys("galaxy.g", mass="1e12 msun", radius="500pc", position="1 Mpc, 0, 2 kpc")
    typed += keys("galaxy.g", velocity="(0 3000 4000) m/s", inclination=f"{np.pi / 2} rad")
    expected, _ = generate(orbis, "units.system=galactic", *common, *bare)
    bodies, said = generate(orbis, *common, *typed, "time.end=2 Gyr", "units.system=galactic")
    assert np.append(bodies.x, bodies.v) == pytest.approx(np.append(expected.x, expected.v), rel=1e-7)
    assert "mass 5e+10 Msun, half-mass radius 839 pc" in said
    end = float(re.search(r"\nend = (\S+)", stored_parameters(orbis.folder / "ic.hdf5"))[1])
    assert end == pytest.approx(2 / KILOPARSEC_PER_KM_S_IN_GYR)


def test_the_units_of_a_file_convert_quantities(orbis):
    generate(orbis, "units.system=stellar", "galaxy.g.bodies=50")
    orbis("convert", "ic.hdf5", "out.hdf5", "gravity.softening=0.002 kpc")
    assert "\nsoftening = 2\n" in stored_parameters(orbis.folder / "out.hdf5")


def test_the_stored_parameters_give_the_same_galaxies_again(orbis):
    words = keys("galaxy.a", model="disc", bodies=99, mass="1e12 Msun") + keys(
        "galaxy.b", model="king", bodies=9
    )
    words += keys("background.host", model="point", mass=1) + [
        "orbit.pericentre=3 kpc",
        "units.system=galactic",
    ]
    first, said = generate(orbis, *words)
    assert "Softening derived" in said and "crossing time" in said and "MB of memory" in said
    (orbis.folder / "again.ini").write_text(stored_parameters(orbis.folder / "ic.hdf5"))
    assert np.array_equal(generate(orbis, "again.ini")[0].x, first.x)
