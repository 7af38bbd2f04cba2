"""The man page as groff sets it, and completion as a real terminal sees it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["ORBIS"]).resolve()


def words_of(text):
    return " ".join(text.split())


def test_the_man_page_says_all_that_help_does():
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=5000n", PROGRAM.with_name("orbis.1")]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    text = subprocess.check_output([PROGRAM, "help"], text=True).partition("Exit status")[0]
    text += subprocess.check_output([PROGRAM, "help", "keys"], text=True).partition("\n\n")[2]
    entries = re.findall(r"^  \S.*\n(?:      .*\n)+", text, re.MULTILINE)
    assert len(entries) > 100
    typeset = words_of(page.stdout)
    assert [entry for entry in entries if words_of(entry) not in typeset] == []


def completed(typed, folder, setup=":"):
    """The words that orbis would get."""
    script = f'source {PROGRAM.with_name("orbis.bash")}; {setup}; orbis() {{ echo "$*" >line; exit; }}\n'
    terminal, line = os.openpty()
    os.write(terminal, f"{script}orbis {typed}\n".encode())
    environment = {"PATH": os.environ["PATH"], "TERM": "dumb", "HISTFILE": "", "INPUTRC": os.devnull}
    streams = dict(stdin=line, stdout=line, stderr=line, start_new_session=True)
    subprocess.run(["bash", "--norc", "-i"], cwd=folder, env=environment, timeout=30, **streams)
    os.close(terminal)
    os.close(line)
    return (folder / "line").read_text().strip()


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("conv\t", "convert"),
        ("run gal\t", "run galaxy.ini"),
        ("run galaxy.ini gal\tm31.mod\ther\t", "run galaxy.ini galaxy.m31.model=hernquist"),
        ("run grav\tsol\td\ttime.ada\tn\t", "run gravity.solver=direct time.adaptive=no"),
        ("run input.fi\toutp\tsn\t", "run input.file=output/snapshot.hdf5"),
        ("run gravity.theta=g\t", "run gravity.theta=g"),
        ("run --d\t", "run --dry-run"),
        ("info --d\t", "info --d"),
        ("forces --repeat 3 outp\t\t--r\t", "forces --repeat 3 output/snapshot.hdf5 --repeat"),
        ("ic galaxy.ini -o outp\t", "ic galaxy.ini -o output/"),
        ("compare my\toutp\t", "compare my run.hdf5 output/"),
        ("convert a b outp\tform\tti\t", "convert a b output.format=tipsy"),
        ("scaling a b outp\t", "scaling a b output/"),
        ("help gravi\t.acc\t", "help gravity.accuracy"),
        ("help mark\t", "help markdown"),
        ("nonsense gal\t", "nonsense galaxy.ini"),
    ],
)
def test_completion(tmp_path, typed, expected):
    (tmp_path / "output").mkdir()
    for name in ("galaxy.ini", "my run.hdf5", "output/snapshot.hdf5"):
        (tmp_path / name).touch()
    assert completed(typed, tmp_path) == expected


def test_completion_where_equals_does_not_split_words(tmp_path):
    setup = "COMP_WORDBREAKS=${COMP_WORDBREAKS/=/}"
    assert completed("run gravity.solver=d\t", tmp_path, setup) == "run gravity.solver=direct"
