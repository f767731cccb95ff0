"""Acceptance of many nodes, from made-up reports and through ReFrame."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, WATER
from miniapp_tools.cli import main
from reports import kernel, ranks, report, workload

SCREEN_LINES = 40


def node(host, bonds=1, grid=(1, 1, 1)):
    names = ("potential_matrix", "density", "force_stress")
    one = report(
        workload("bonds", "constraints", kernel("lincs", bonds)),
        workload("grid", "grid_integration", *map(kernel, names, grid)),
    )
    one["machine"]["host"] = host
    return one


@pytest.fixture
def fleet(tmp_path, capsys):
    def call(nodes, *options, status):
        folder = tmp_path / "nodes"
        folder.mkdir(exist_ok=True)
        for n, one in enumerate(nodes):
            (folder / f"{n:05}.json").write_text(one if isinstance(one, str) else json.dumps(one))
        assert main(["fleet", str(folder), *map(str, options)]) == status
        return "".join(capsys.readouterr())

    return call


def test_one_slow_kind_is_found_among_thousands_of_nodes(fleet, tmp_path):
    times = np.random.default_rng(1).normal(1, 0.02, (2000, 4))
    times[1234] = 1, 1.3, 1.3, 1.3
    page, hosts = tmp_path / "fleet.html", tmp_path / "slow.txt"
    nodes = [node(f"n{n}", row[0], row[1:]) for n, row in enumerate(times.tolist())]
    printed = fleet(nodes, "--html", page, "--hosts", hosts, status=1)
    assert hosts.read_text().splitlines()[1:] == ["n1234"]
    assert ["n1234", "01234.json", "grid_integration"] in [line.split()[:3] for line in printed.splitlines()]
    assert page.stat().st_size < 2e6
    assert all(word in page.read_text() for word in ("n1234", "<svg", "force_stress"))
    assert "PASS" in fleet(nodes, "--slower", 35, status=0)
    assert "PASS" in fleet(nodes, "--only", "bonds", status=0)


def test_many_faults_still_fit_one_screen(fleet, tmp_path):
    nodes = [node(f"n{n}", 2 if n % 3 == 0 else 1) | {"verified": n % 3 != 1 or n > 60} for n in range(300)]
    lines = fleet(nodes, "--hosts", tmp_path / "slow.txt", status=1).splitlines()
    assert lines[-1] == "FAIL: 100 slow, 20 not verified"
    assert len(lines) <= SCREEN_LINES
    assert len((tmp_path / "slow.txt").read_text().splitlines()[1:]) == 100


def test_an_odd_report_neither_passes_nor_sets_the_standard(fleet):
    odd = node("odd")
    odd["workloads"][0]["problem"]["atoms"] = 3
    printed = fleet([odd, '{"cut', node("a"), node("b"), node("c", 2)], status=2)
    assert "FAIL: 1 slow, 2 unusable" in printed


def test_one_job_of_copies_names_its_slow_host(fleet):
    timed = kernel("lincs", 3, rank_seconds=[2, 2, 2, 3, 2, 2])
    job = report(workload("bonds", "constraints", timed), mode="copies", ranks=ranks(6, per_node=2))
    printed = fleet([job], status=1)
    assert "3 nodes" in printed
    assert [host in printed for host in ("node0", "node1", "node2")] == [False, True, False]


@pytest.mark.parametrize("right", [True, False])
def test_reframe_runs_a_node_and_leaves_its_report(miniapp, tmp_path, right):
    with miniapp.edit(WATER) as file:
        file["workloads/reduction_sum/expected/sum"][...] *= 1 if right else 2
    settings = {
        "program": miniapp.executable,
        "problem": miniapp.edited,
        "reports": tmp_path / "nodes",
        "options": "--only reduction_sum",
    }
    done = subprocess.run(
        [
            Path(sys.executable).with_name("reframe"),
            *("-c", ROOT / "packaging" / "reframe", "-r", "--report-file", tmp_path / "reframe.json"),
            *(f"-S{name}={value}" for name, value in settings.items()),
        ],
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == (0 if right else 1), done.stdout + done.stderr
    (left,) = (tmp_path / "nodes").iterdir()
    assert left.stem == socket.gethostname()
    if right:
        figure = json.loads(left.read_text())["workloads"][0]["figure_of_merit"]["value"]
        assert f"reduction_sum: {figure}" in done.stdout
        assert main(["fleet", str(left)]) == 0
