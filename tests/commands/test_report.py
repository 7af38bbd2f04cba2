"""orbis report and orbis compare, and the examples in ics/ from start to page."""

import base64
import configparser
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from galaxy_tools import NBODY, keys, length, read_log, read_png, write_table
from snapshot_files import make_bodies, write_hdf5

EXAMPLES = sorted((Path(__file__).parents[2] / "ics").glob("*.ini"))
PAIR = [NBODY, *keys("galaxy.a", bodies=400), *keys("galaxy.b", bodies=400), "orbit.pericentre=1"]
PLOTS = ["Separation", "Lagrangian radii", "Bound mass", "Conservation of energy", "Time by phase"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = path.read_text()
        self.tags, self.links, self.texts = [], [], []
        self.feed(self.source)
        prefix = "data:image/png;base64,"
        self.pictures = [
            base64.b64decode(link[len(prefix) :]) for link in self.links if link.startswith(prefix)
        ]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_a_report_stands_alone_and_plots_the_logs(orbis):
    orbis("run", *PAIR, "galaxy.a.bodies=3000", "time.end=8", "output.interval=1")
    orbis("report", "output", ranks=2)
    page = Page(orbis.folder / "output/report.html")
    assert {*PLOTS, "Measured force error", "Finished at"} <= set(page.texts)
    assert page.tags.count("svg") == page.tags.count("figure") and "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert [read_png(png).shape for png in page.pictures] == 6 * [(360, 640, 3)]

    curve = re.search(r"<h2>Separation.*?gnuplot_plot_1.*? d='([^']*)'", page.source, re.DOTALL)[1]
    x, y = np.array(re.findall(r"([\d.]+),([\d.]+)", curve), float).T
    log = read_log(orbis.folder / "output/galaxies.csv")
    assert (
        np.corrcoef(x, log["time"])[0, 1] > 0.99999 and np.corrcoef(y, log["a_b_separation"])[0, 1] < -0.99999
    )


def test_a_run_in_progress_is_reported_as_far_as_it_got(orbis):
    frames = keys("render", width=64, height=64, interval=0.5)
    orbis("run", *PAIR, *frames, "time.end=100", "time.step=0.5", "time.max_steps=3")
    folder = orbis.folder / "output"
    with open(folder / "diagnostics.csv", "a") as log:
        log.write("2,0.3,-")
    (folder / "snapshot_0002.hdf5.partial").write_text("half a file")
    orbis("report", "output", "-o", "page.html")
    page = Page(orbis.folder / "page.html")
    assert {*PLOTS, "1.5 of 100"} <= set(page.texts)
    assert page.pictures == [path.read_bytes() for path in sorted((folder / "frames").iterdir())]

    for log in folder.glob("*.csv"):
        log.write_text("")
    orbis("report", "output")
    assert "not yet written" in (folder / "report.html").read_text()
    (folder / "timing.csv").write_text("time,walk\n0,slow\n")
    assert "timing.csv:2" in orbis.refusal("report", "output", ranks=2)
    assert "not the folder of a run" in orbis.refusal("report", ".")
    assert "end the name" in orbis.refusal("report", "output", "-o", "output/diagnostics.csv")


def test_names_stay_text(orbis):
    name, folder = "<script>`>made`\"',&amp;@x^{2}", "<b>'$x\""
    orbis("run", NBODY, *keys(f"galaxy.{name}", bodies=100), "time.end=1", f"output.dir={folder}")
    orbis("report", folder)
    page = Page(orbis.folder / folder / "report.html")
    assert f"{name}_bound_mass" in page.texts and f"Orbis run: {folder}" in page.texts
    assert not {"script", "b"} & set(page.tags) and not list(orbis.folder.rglob("made"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_at_a_small_size(orbis, example):
    sections = configparser.ConfigParser()
    sections.read(example)
    galaxies = [name.removeprefix("galaxy.") for name in sections if name.startswith("galaxy.")]
    fewer = [f"galaxy.{name}.bodies=1500" for name in galaxies] or ["ic.lattice=12"]
    orbis("run", example, *fewer, "time.max_steps=10", *keys("render", width=160, height=90), ranks=2)
    assert np.abs(read_log(orbis.folder / "output/diagnostics.csv")["energy_error"]).max() < 5e-3
    for name in galaxies:
        assert read_log(orbis.folder / "output/galaxies.csv")[f"{name}_bound_mass"][-1] > 0
    orbis("report", "output")
    assert read_png(Page(orbis.folder / "output/report.html").pictures[0])[20:-20].max() > 100


@pytest.mark.parametrize("ranks", [1, 3])
def test_compare_matches_bodies_by_id(orbis, ranks):
    random = np.random.default_rng(1)
    x, v, moved = random.normal(size=(3, 2000, 3))
    write_table(orbis.folder / "a.txt", x[:1990], v[:1990])
    write_table(orbis.folder / "b.txt", x + 1e-3 * moved, v)
    head, *rows = (orbis.folder / "b.txt").read_text().splitlines(keepends=True)
    (orbis.folder / "b.txt").write_text("".join([head, *reversed(rows[5:])]))
    result = json.loads(orbis("compare", "a.txt", "b.txt", ranks=ranks).stdout)
    assert (result["bodies"], result["only_in_a"], result["only_in_b"]) == (1985, 5, 10)
    apart, found = 1e-3 * length(moved[5:1990]), result["position"]
    exact = [np.sqrt(np.mean(apart**2)), apart.max(), apart.argmax() + 6, length(x[5:1990].std(axis=0))]
    assert [found["rms"], found["max"], found["max_id"], found["scale"]] == pytest.approx(exact, rel=1e-7)
    assert [found["median"], found["p99"]] == pytest.approx(np.quantile(apart, [0.5, 0.99]), rel=0.03)
    assert result["velocity"]["max"] == result["velocity"]["median"] == 0

    (orbis.folder / "b.txt").write_text("".join([head, *rows, rows[7]]))
    assert "several bodies with the ID 8" in orbis.refusal("compare", "a.txt", "b.txt", ranks=ranks)


@pytest.mark.parametrize("bits", [12, 25, 64])
def test_compare_matches_ids_of_any_width(orbis, bits):
    random, bodies = np.random.default_rng(bits), make_bodies((0, 3000))
    bodies["id"] = random.permutation(4096)[:3000].astype("u8") << np.uint64(bits - 12)
    bodies["id"] |= random.integers(0, 2 ** (bits - 12), 3000, "u8")
    write_hdf5(orbis.folder / "a", bodies)
    write_hdf5(orbis.folder / "b", random.permutation(bodies)[:2900])
    result = json.loads(orbis("compare", "a", "b").stdout)
    assert (result["bodies"], result["only_in_a"], result["position"]["max"]) == (2900, 100, 0)


def test_compare_takes_a_run_for_its_last_snapshot(orbis):
    orbis("run", *PAIR, "time.end=1", "output.interval=0.5")
    same = json.loads(orbis("compare", "output", "output/snapshot_0002.hdf5").stdout)
    assert (same["time_a"], same["position"]["max"]) == (1, 0)
    assert "different times" in orbis("compare", "output/snapshot_0001.hdf5", "output").stderr
