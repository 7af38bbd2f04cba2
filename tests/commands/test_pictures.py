"""orbis render, and the frames that a run draws."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from galaxy_tools import NBODY, generate, keys, read_png, write_table

SMALL = keys("render", width=320, height=180)
PLAIN = [*SMALL, "render.annotate=no"]
PAIR = [NBODY, *keys("galaxy.a", bodies=1500), *keys("galaxy.b", bodies=1500), "orbit.pericentre=1"]


def render(orbis, source, *words, **options):
    orbis("render", source, *words, "-o", "out.png", **options)
    return read_png(orbis.folder / "out.png")


def centroid(light):
    """In pixels right of and above the middle."""
    rows, columns = np.indices(light.shape) + 0.5
    return [np.average(columns, weights=light) - 160, 90 - np.average(rows, weights=light)]


@pytest.mark.parametrize(
    "view, place",
    [
        ({}, [3, 2]),
        (dict(direction="0,0,-1"), [-3, 2]),
        (dict(direction="1,0,0"), [2, -1]),
        (dict(direction="0,-5,0"), [3, -1]),
        (dict(direction="1,0,1"), [2, -4 / np.sqrt(2)]),
        (dict(roll=90), [-2, 3]),
    ],
)
def test_a_clump_appears_where_it_projects(orbis, view, place):
    write_table(orbis.folder / "in.txt", np.random.default_rng(1).normal([13, 2, -1], 0.1, (3000, 3)))
    image = render(orbis, "in.txt", *PLAIN, *keys("render", extent=16, centre="10,0,0", **view))
    assert centroid(image.sum(axis=2)) == pytest.approx(20 * np.array(place), abs=0.5)


def test_brightness_is_the_logarithm_of_surface_density_however_it_is_sampled(orbis):
    def sheet(side, density, brightest, decades):
        x, y = (np.indices((side, side)).reshape(2, -1) + 0.5) / side * 4 - 2
        write_table(orbis.folder / "in.txt", np.column_stack([x, y, 0 * x]), m=16 * density / side**2)
        words = keys(
            "render", width=64, height=64, annotate="no", extent=4, brightest=brightest, decades=decades
        )
        return render(orbis, "in.txt", *words)[24:40, 24:40]

    middle = sheet(128, 1, 100, 4)
    assert 50 < middle.mean() < 200 and middle.std(axis=(0, 1)).max() < 1
    assert np.abs(sheet(32, 1, 100, 4) - middle).max() <= 2
    assert np.abs(sheet(128, 7, 70, 2) - middle).max() <= 1
    assert sheet(128, 1.01, 1, 4).min() == 255 and sheet(128, 0.99, 1e4, 4).max() == 0


def test_a_thin_stream_stays_thin_beside_a_smooth_haze(orbis):
    random = np.random.default_rng(1)
    stream = np.column_stack([random.uniform(-8, 8, 20000), np.full(20000, 2.025), np.zeros(20000)])
    write_table(orbis.folder / "in.txt", np.vstack([stream, random.uniform(-9, 9, (4000, 3))]))
    light = render(orbis, "in.txt", *PLAIN, *keys("render", extent=16, centre="0,0,0", decades=4)).sum(axis=2)
    across = light[:, 100:220].mean(axis=1)
    assert across.argmax() == 49 and (across > (across.max() + across[120]) / 2).sum() <= 5
    haze = light[100:170, 30:290]
    assert haze.min() > 0 and np.abs(np.diff(haze)).max() < 0.1 * haze.mean()


def test_hues_tell_galaxies_or_components_and_halos_are_hidden(orbis):
    disc = dict(model="disc", bodies=5000, bulge_mass=0.03)
    generate(
        orbis,
        NBODY,
        *keys("galaxy.a", **disc, position="-10,0,0"),
        *keys("galaxy.b", **disc, position="10,0,0"),
    )
    view = [*PLAIN, "render.extent=40"]

    def blueness(image, column, row=90):
        red, _, blue = image[row - 2 : row + 2, column - 2 : column + 2].mean(axis=(0, 1))
        return blue - red

    by_galaxy = render(orbis, "ic.hdf5", *view)
    assert blueness(by_galaxy, 60) > 40 and blueness(by_galaxy, 260) < -40
    by_part = render(
        orbis, "ic.hdf5", *view, "render.colour=component", "render.brightest=1", "render.decades=5"
    )
    assert blueness(by_part, 60) > 20 and blueness(by_part, 260) > 20 and blueness(by_part, 80) < 0
    assert np.array_equal(by_galaxy, render(orbis, "ic.hdf5", *view, "render.types=2,3"))
    assert (
        by_galaxy[:20].max()
        == 0
        < render(orbis, "ic.hdf5", *view, "render.types=1,2,3", "render.decades=5")[:20].mean()
    )
    followed = render(orbis, "ic.hdf5", *PLAIN, "render.extent=16", "render.follow=B")
    assert centroid(followed.sum(axis=2) ** 4.0) == pytest.approx([0, 0], abs=3)


def test_the_scale_bar_has_a_round_length(orbis):
    generate(orbis, "units.system=galactic", "galaxy.g.bodies=100")
    words = ["ic.hdf5", *keys("render", width=640, height=360, extent="64 kpc")]
    ink = (render(orbis, *words) - render(orbis, *words, "render.annotate=no")).min(axis=2) > 100
    assert ink[180:].sum(axis=1).max() == pytest.approx(100, abs=2)
    assert ink[:40, :120].sum() > 40 and not ink[:, 320:].any()


def test_a_picture_is_the_same_on_any_ranks_and_threads(orbis):
    generate(orbis, *PAIR, "galaxy.a.model=disc", "galaxy.a.bodies=20000")
    alone = render(orbis, "ic.hdf5", *SMALL)
    assert alone.shape == (180, 320, 3) and alone.max() > 240
    assert np.array_equal(render(orbis, "ic.hdf5", *SMALL, ranks=3), alone)
    assert np.array_equal(render(orbis, "ic.hdf5", *SMALL, env={"OMP_NUM_THREADS": "3"}), alone)


def movie_shape(path):
    entries = ["-count_frames", "-show_entries", "stream=width,height,nb_read_frames", "-of", "json"]
    stream = json.loads(subprocess.check_output(["ffprobe", "-v", "error", *entries, path]))["streams"][0]
    return stream["width"], stream["height"], int(stream["nb_read_frames"])


def test_a_run_draws_the_frames_that_its_snapshots_would_give_and_they_make_a_movie(orbis):
    name = "50% -y concat:$(a b)"
    folder = orbis.folder / name
    frames = keys("render", width=161, height=91, interval=0.3)
    orbis("run", *PAIR, *frames, "time.end=1.2", "output.interval=0.6", f"output.dir=./{name}", ranks=2)
    drawn = {path.name: path.read_bytes() for path in sorted((folder / "frames").iterdir())}
    assert list(drawn) == [f"frame_000{n}.png" for n in range(5)] and len(set(drawn.values())) == 5
    orbis("render", name)
    assert movie_shape(folder / "movie.mp4") == (162, 92, 5)

    said = orbis("render", name, "render.roll=0", "-o", "again.mp4", ranks=3).stderr
    assert movie_shape(orbis.folder / "again.mp4") == (162, 92, 3) and len(re.findall("The view", said)) == 1
    for number in range(3):
        assert (folder / f"rendered/frame_000{number}.png").read_bytes() == drawn[
            f"frame_000{2 * number}.png"
        ]
    assert "would be replaced" in orbis.refusal("render", name, "-o", f"{name}/frames")
    assert drawn == {path.name: path.read_bytes() for path in (folder / "frames").iterdir()}


def test_without_ffmpeg_the_frames_remain(orbis):
    orbis("run", *PAIR, *SMALL, "time.end=0")
    (orbis.folder / "bin").mkdir()
    for needed in filter(None, map(shutil.which, ["ssh", "orted"])):
        (orbis.folder / "bin" / needed.split("/")[-1]).symlink_to(needed)
    bare = {"PATH": str(orbis.folder / "bin")}
    assert "needs ffmpeg" in orbis("render", "output", env=bare).stderr
    assert read_png(orbis.folder / "output/rendered/frame_0000.png").shape == (180, 320, 3)
    assert "needs ffmpeg" in orbis.refusal("render", "output", "-o", "a.mp4", env=bare, status=1)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["ic.hdf5", "-o", "ic.hdf5"], "end the name"),
        (["ic.hdf5", "render.follow=c"], "no body belongs"),
        (["ic.hdf5", "render.types=4"], "no body has a type"),
        (["ic.hdf5", "render.direction=0,0,0"], "points nowhere"),
        (["ic.hdf5", "-o", "missing/a.png"], "choose a folder"),
        (["."], "holds no snapshot"),
    ],
)
def test_what_cannot_be_drawn_is_refused(orbis, words, cause):
    generate(orbis, *PAIR)
    assert cause in orbis.refusal("render", *SMALL, *words, ranks=2)


@pytest.mark.parametrize(
    "word, cause",
    [("output.diagnostics_interval=0.2", "whole multiple"), ("render.follow=c", "no body belongs")],
)
def test_a_run_refuses_bad_frames_before_it_writes_anything(orbis, word, cause):
    assert cause in orbis.refusal("run", *PAIR, "time.end=1", "render.interval=0.3", word)
    assert not list(orbis.folder.glob("output/*"))
