"""A real SLURM of one node, on the loopback interface, whose daemons last as long as the tests."""

import getpass
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

CONFIGURATION = """
ClusterName=orbis
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
KillWait=2
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:1
PartitionName=all Nodes={host} Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Slurm:
    def __init__(self, folder):
        self.hastened = set()
        self.environment = dict(os.environ) | {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "ORBIS": str(Path(os.environ.get("ORBIS", REPOSITORY / "build/orbis")).resolve()),
        }

    def __call__(self, *words, cwd=None, **variables):
        environment = self.environment | variables
        return subprocess.check_output(list(map(str, words)), cwd=cwd, env=environment, text=True).strip()

    def submit(self, script, *words, cwd, options=(), **variables):
        path = REPOSITORY / "jobscripts" / script
        return self("sbatch", "--parsable", *options, path, *words, cwd=cwd, **variables)

    def show(self, job):
        fields = self("scontrol", "show", "job", job).split()
        return dict(field.split("=", 1) for field in fields if "=" in field)

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def state(self, job):
        """Also spares a requeued job its two minutes' wait, but for two seconds that SLURM needs."""
        fields = self.show(job)
        slot = job, fields["Restarts"]
        if fields["JobState"] == "PENDING" and fields["Restarts"] != "0" and slot not in self.hastened:
            self("scontrol", "update", f"JobId={job}", "StartTime=now+2")
            self.hastened.add(slot)
        return fields["JobState"]

    def outcome(self, job):
        """The job's fields once it has ended for good."""
        self.wait_until(lambda: self.state(job) in ("COMPLETED", "FAILED", "CANCELLED"))
        return self.show(job)


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    host, ports = socket.gethostname().split(".")[0], [free_port(), free_port()]
    text = CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
    (folder / "slurm.conf").write_text(text)
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    cluster = Slurm(folder)
    quiet = dict(env=cluster.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    daemons = [subprocess.Popen([f"/usr/sbin/{name}", "-D"], **quiet) for name in ("slurmctld", "slurmd")]
    try:
        cluster.wait_until(lambda: cluster("sinfo", "-h", "-o", "%t") == "idle")
        yield cluster
        cluster("scancel", "--partition=all")
    finally:
        for daemon in daemons:
            daemon.terminate()
            daemon.wait()
