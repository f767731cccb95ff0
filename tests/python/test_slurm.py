"""The batch example, under a Slurm of one node that the test starts for itself."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

from helpers import EXECUTABLE, FORMS, ROOT

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch")
pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)), reason=f"needs root, and {', '.join(PROGRAMS)}"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def configuration(folder):
    host = socket.gethostname().partition(".")[0]
    return f"""ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        SlurmUser=root
        AuthInfo=socket={folder}/munge.socket
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/affinity
        SelectType=select/cons_tres
        MpiDefault={"pmix" if b"libmpi.so" in EXECUTABLE.read_bytes() else "pmi2"}
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2
        PartitionName=all Nodes=ALL Default=YES
    """


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    if b"MPI_Init_thread" not in EXECUTABLE.read_bytes() or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs a build with MPI, and two CPUs")
    (tmp_path / "slurm.conf").write_text(configuration(tmp_path))
    (tmp_path / "munge.key").write_bytes(os.urandom(32))
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    files = [f"--{name}-file={tmp_path}/munge.{name}" for name in ("key", "pid", "seed", "log")]
    commands = [
        ["munged", "--foreground", "--force", f"--socket={tmp_path}/munge.socket", *files],
        ["slurmctld", "-D"],
        ["slurmd", "-D"],
    ]
    daemons = []
    try:
        for command in commands:
            daemons.append(subprocess.Popen(command))
            time.sleep(1)
        yield
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


@pytest.mark.usefixtures("slurm")
def test_the_batch_example_runs_a_shared_problem_and_copies(tmp_path):
    (tmp_path / "miniapp").symlink_to(EXECUTABLE.resolve())
    # The example asks for two nodes of GPUs, and options on the command line override that.
    smaller = ["--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=1", "--gres=none"]
    command = ["sbatch", "--wait", *smaller, ROOT / "examples" / "slurm.sh", FORMS, "--repeat", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, [done.stderr, *(log.read_text() for log in tmp_path.glob("slurm-*.out"))]
    for mode in ("shared", "copies"):
        report = json.loads((tmp_path / f"{mode}-1.json").read_text())
        assert (report["verified"], report["mode"]) == (True, mode)
        assert [(rank["local_rank"], rank["threads"]) for rank in report["ranks"]] == [(0, 1), (1, 1)]
        assert len({rank["cpus"] for rank in report["ranks"]}) == 2
    assert (tmp_path / "shared-1.h5").exists()
