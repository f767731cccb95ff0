"""The program on two hosts, which are network namespaces with names of their own, joined by one link."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from helpers import ENVIRONMENT, FORMS, MPIRUN, launcher_is_open_mpi_4
from test_ranks import SUM

ADDRESSES = ("10.213.0.1", "10.213.0.2")
# The manual gives these for noticing a host that falls silent. Here they are as short as they can be.
KEEPALIVE = {"time": 1, "intvl": 1, "probes": 2}


def ip(*arguments):
    return subprocess.run(["ip", *arguments], capture_output=True, text=True, check=True).stdout


class Hosts:
    def __init__(self, folder):
        self.spaces = [f"miniapp-{os.getpid()}-{n}" for n in range(2)]
        self.shell = folder / "remote-shell"
        self.shell.write_text(
            f"""#!/bin/sh
            n=$((${{1##*.}} - 1)); shift
            exec ip netns exec miniapp-{os.getpid()}-$n unshare --uts sh -c "hostname node$n; $*"
            """
        )
        self.shell.chmod(0o755)

    def connect(self):
        for space in self.spaces:
            ip("netns", "add", space)
        ip(
            "link",
            "add",
            "wire",
            "netns",
            self.spaces[0],
            "type",
            "veth",
            "peer",
            "wire",
            "netns",
            self.spaces[1],
        )
        for space, address in zip(self.spaces, ADDRESSES, strict=True):
            ip("-n", space, "address", "add", f"{address}/24", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", space, "link", "set", link, "up")

    def kill(self, n):
        subprocess.run(
            f"ip netns pids {self.spaces[n]} | xargs -r kill -{signal.SIGKILL:d}",
            shell=True,
            check=False,
            capture_output=True,
        )

    def start(self, *command):
        """Two ranks run on the first host, and one on the second."""
        launcher = [MPIRUN, "--host", f"{ADDRESSES[0]}:2,{ADDRESSES[1]}:1", "--bind-to", "none"]
        settings = {"plm_rsh_agent": self.shell, "btl": "self,vader,tcp", "pml": "ob1"}
        settings |= {f"oob_tcp_keepalive_{name}": value for name, value in KEEPALIVE.items()}
        environment = (
            os.environ | ENVIRONMENT | {f"OMPI_MCA_{name}": str(value) for name, value in settings.items()}
        )
        return subprocess.Popen(
            [self.shell, ADDRESSES[0], "exec", *launcher, *map(str, command)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


@pytest.fixture
def hosts(on_ranks, tmp_path):
    on_ranks(1)
    if (
        not launcher_is_open_mpi_4()
        or not shutil.which("ip")
        or subprocess.run(["unshare", "--net", "true"], check=False).returncode != 0
    ):
        pytest.skip("needs Open MPI 4, iproute2, and the right to make namespaces")
    pair = Hosts(tmp_path)
    try:
        pair.connect()
        yield pair
    finally:
        for n, space in enumerate(pair.spaces):
            pair.kill(n)
            subprocess.run(["ip", "netns", "delete", space], check=False)


def test_two_hosts_verify_and_are_counted(miniapp, hosts):
    report = miniapp.folder / "report.json"
    with hosts.start(
        miniapp.executable, FORMS, "--repeat", 1, "--no-tune", "--json", report, "--kokkos-num-threads=1"
    ) as job:
        table, errors = job.communicate(timeout=300)
    assert job.returncode == 0, errors
    assert "3 on 2 hosts" in table
    ranks = json.loads(report.read_text())["ranks"]
    assert [(rank["host"], rank["local_rank"]) for rank in ranks] == [
        ("node0", 0),
        ("node0", 1),
        ("node1", 0),
    ]


@pytest.mark.parametrize("fault", ["crash", "cut link"])
def test_a_lost_host_ends_the_job(miniapp, hosts, fault):
    with hosts.start(
        miniapp.executable, miniapp.write(SUM), "--no-tune", "--sustain", 200, "--kokkos-num-threads=1"
    ) as job:
        assert job.stdout.readline().startswith("miniapp")
        if fault == "crash":
            hosts.kill(1)
        else:
            ip("-n", hosts.spaces[1], "link", "set", "wire", "down")
        try:
            assert job.wait(timeout=60) != 0
            deadline = time.monotonic() + 20
            while ip("netns", "pids", hosts.spaces[0]) and time.monotonic() < deadline:
                time.sleep(0.2)
            left = ip("netns", "pids", hosts.spaces[0]).split()
        finally:
            hosts.kill(0)
            hosts.kill(1)
    assert left == []
