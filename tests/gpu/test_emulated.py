"""What only the emulated device can show. `make test-emulated` builds it and names it in $ORBIS."""

import json
import os
import subprocess

import pytest
import test_forces
from galaxy_tools import NBODY, read_log
from resume_tools import collision
from test_on_device import BUILT, GPU, HALO, short_collision


@pytest.mark.parametrize("order", ["forward", "reverse", "random"])
def test_the_emulator_runs_blocks_at_once_and_reports_a_deadlock(order):
    """The blocks wait for each other, which only those that are resident together can."""

    def meet(blocks):
        settings = os.environ | {"EMULATED_LANES": order}
        return subprocess.run([BUILT / "meeting", str(blocks)], env=settings, capture_output=True, text=True)

    assert meet(4).returncode == 0
    assert "deadlock" in meet(5).stderr


def test_neither_the_order_of_lanes_nor_handing_work_over_changes_a_bit(orbis, monkeypatch):
    """A block that runs alone can hand nothing over."""
    found = []
    for order, resident in [("forward", "1"), ("reverse", "3"), ("random", "4")]:
        monkeypatch.setenv("EMULATED_LANES", order)
        monkeypatch.setenv("EMULATED_RESIDENT", resident)
        *results, report = test_forces.evaluate(orbis, *test_forces.clumps(2), NBODY)
        assert report["device"] == "gpu"
        found.append([column.tobytes() for column in results])
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(("more", "lent"), [(HALO, 0), (dict(pm_mesh=16), 4)], ids=["background", "mesh"])
def test_bodies_stay_on_the_device_between_snapshots(orbis, more, lent):
    """A mesh borrows positions and masses for each of its steps."""

    def columns_copied(steps):
        words = [*collision(400, **more), f"time.end={steps / 64}", "time.step=0.015625", "output.interval=1"]
        said = orbis("run", *words, GPU, f"output.dir={steps}", env={"EMULATED_TRACE": "1"}).stderr
        assert len(read_log(orbis.folder / f"{steps}/galaxies.csv")["time"]) == steps + 1
        return said.count(f"copied {8 * 600} bytes")

    assert columns_copied(3) - 2 * lent == columns_copied(1) > 0


def test_without_a_device_auto_takes_the_cpu_and_gpu_is_refused(orbis, forces):
    none = {"EMULATED_DEVICES": "0"}
    assert json.loads(orbis(*forces, env=none).stdout)["device"] == "cpu"
    assert "no CUDA device" in orbis.refusal(*forces, GPU, env=none, ranks=2)


def test_ranks_take_the_devices_in_turn(orbis, forces):
    """The second is broken, which the second of three ranks finds."""
    two = {"EMULATED_DEVICES": "2", "EMULATED_FAULT": "second"}
    assert json.loads(orbis(*forces, env=two).stdout)["device"] == "gpu"
    assert "GPU 1 cannot be used" in orbis.refusal(*forces, env=two, ranks=3, status=1)


def test_a_run_names_the_device_of_each_rank(orbis):
    words = ["run", *short_collision(time_max_steps=1), GPU]
    stderr = orbis(*words, env={"EMULATED_DEVICES": "2"}, ranks=2).stderr
    assert "rank 0 on emulated GPU, device 0; rank 1 on emulated GPU, device 1" in stderr


@pytest.mark.parametrize(
    ("fault", "words", "named"),
    [
        ("driver", [], "driver on this node cannot be used"),
        ("image", [], "CUDA_ARCHITECTURES"),
        ("roots", [], "first forces differ"),
        ("double_roots", [], "exact sums differ"),
        ("double_roots", ["gravity.solver=direct"], "exact sums differ"),
    ],
)
def test_a_faulty_device_stops_the_run_even_under_auto(orbis, forces, fault, words, named):
    message = orbis.refusal(*forces, *words, env={"EMULATED_FAULT": fault}, ranks=2, status=1)
    assert named in message and "gravity.device = cpu" in message
    orbis(*forces, *words, "gravity.device=cpu", env={"EMULATED_FAULT": fault})


@pytest.mark.parametrize(
    ("setting", "named"),
    [({"EMULATED_FAULT": "launch"}, "launch failure"), ({"EMULATED_BYTES": "30000"}, "out of memory")],
)
def test_a_failed_call_ends_every_rank(orbis, forces, setting, named):
    stderr = orbis(*forces, env=setting, ranks=2, status=1).stderr
    assert named in stderr and "gravity.device = cpu" in stderr


def test_gpu_check_prints_its_tables():
    lines = subprocess.check_output([BUILT / "gpu-measure", "10", "10", "7"], text=True).splitlines()
    rows = [line.split() for line in lines if " 2^10 " in line]
    assert [row[0] for row in rows] == ["plummer", "cusp", "uniform"]
    assert all(0 < float(row[8]) < 1e-3 for row in rows) and len(lines) > 15
