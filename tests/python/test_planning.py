"""What each rank holds and sends, and how well a dry run foretells it."""

import json
import re

import pytest

from helpers import FORMS, ROOT, WATER, launcher_is_open_mpi_4
from test_memory import NOTHING

UNITS = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}


def plan(miniapp, *arguments):
    """Gives each workload's bytes of memory on a rank, and those that each of its kernels sends."""
    done = miniapp.call(*arguments, "--dry-run")
    assert (done.returncode, done.stderr) == (0, "")
    plans = {}
    for line in done.stdout.splitlines():
        if size := re.search(r"about ([\d.]+) (\w?)B", line):
            entry = (
                next(reversed(plans.values()))
                if line.startswith(" ")
                else plans.setdefault(line.split()[0].strip(":"), {})
            )
            entry[line.split()[0] if line.startswith(" ") else "memory"] = float(size[1]) * UNITS[size[2]]
    return plans


@pytest.fixture
def short_scfs(miniapp):
    with miniapp.edit(WATER) as file:
        for name in ("lcao_scf", "pw_scf"):
            file["workloads"][name].attrs["iterations"] = 2
            del file["workloads"][name]["expected"]
    return miniapp.edited


@pytest.mark.parametrize(
    ("name", "replicas"),
    [
        ("constraints", "3x2x2"),
        ("covariant_derivative", "2x2x1"),
        ("grid_integration", "2x2x1"),
        ("local_hamiltonian", "2x2x1"),
        ("lcao_scf", "2x2x1"),
        ("pw_scf", "2x2x1"),
        ("reduction_sum", "2x1x1"),
    ],
)
def test_a_dry_run_foretells_what_four_ranks_hold_and_send(miniapp, on_ranks, short_scfs, name, replicas):
    idle = on_ranks(4).run(miniapp.write(NOTHING)).workload["peak_bytes"]
    problem = [short_scfs, "--only", name, "--replicate", replicas]
    foretold = plan(miniapp, *problem, "--ranks", 4)[name]
    workload = on_ranks(4).run(*problem).workload
    slack = (
        2e8 if miniapp.has_back_end("Cuda") else 1.5e7
    )  # libraries' code and workspaces, and MPI's buffers
    assert foretold.pop("memory") == pytest.approx(workload["peak_bytes"] - idle, rel=0.25, abs=slack)
    assert foretold == pytest.approx(
        {one["name"]: one["sent_bytes"] for one in workload["kernels"]}, rel=0.25
    )
    assert foretold == pytest.approx(
        {one["name"]: one["estimated_sent_bytes"] for one in workload["kernels"]}, rel=0.01
    )


@pytest.mark.parametrize("members", [2, 4])
def test_a_dry_run_foretells_what_band_groups_send(on_ranks, members):
    launch = f"local_hamiltonian.band_group_ranks={members}"
    for kernel in (
        on_ranks(4).run(FORMS, "--only", "local_hamiltonian", "--launch", launch).workload["kernels"]
    ):
        assert kernel["sent_bytes"] > 0
        assert kernel["estimated_sent_bytes"] == pytest.approx(kernel["sent_bytes"], rel=0.25), kernel["name"]


def test_the_bytes_sent_are_those_that_mpi_itself_counts(miniapp, on_ranks, monkeypatch):
    launched = on_ranks(3)
    if not launcher_is_open_mpi_4():
        pytest.skip("needs Open MPI 4's monitoring")
    for name, value in {"enable": 2, "enable_output": 3, "filename": miniapp.folder / "sent"}.items():
        monkeypatch.setenv(f"OMPI_MCA_pml_monitoring_{name}", str(value))

    def seen_by_mpi(calls):
        options = ["--only", "local_hamiltonian", "--launch", "local_hamiltonian.band_group_ranks=3"]
        report = miniapp.folder / "report.json"
        assert launched.call(WATER, *options, "--repeat", calls, "--json", report).returncode == 0
        logs = [(miniapp.folder / f"sent.{rank}.prof").read_text() for rank in range(3)]
        sent = [
            sum(
                int(count)
                for to, count in re.findall(r"^[EI]\t\d+\t(\d+)\t(\d+) bytes", log, re.M)
                if int(to) != rank
            )
            for rank, log in enumerate(logs)
        ]
        return max(sent), json.loads(report.read_text())["workloads"][0]["kernels"]

    (once, _), (twice, kernels) = seen_by_mpi(1), seen_by_mpi(2)
    assert sum(kernel["sent_bytes"] for kernel in kernels) == pytest.approx(twice - once, rel=0.01)


@pytest.mark.parametrize(
    ("size", "replicas", "ranks"),
    [("large", "2x2x2", 64), ("cluster", "1x1x1", 8), ("cluster", "2x2x2", 1000)],
)
def test_the_benchmarks_fit_a_cluster_of_80_gb_gpus(miniapp, size, replicas, ranks):
    if b"pdsyevd_" not in miniapp.executable.read_bytes():
        pytest.skip("the build has no ScaLAPACK")
    plans = plan(miniapp, ROOT / "inputs" / f"benchmark-{size}.h5", "--replicate", replicas, "--ranks", ranks)
    assert len(plans) == 8
    assert max(one["memory"] for one in plans.values()) < 80e9


def test_a_dry_run_takes_100000_ranks(miniapp):
    plans = plan(miniapp, ROOT / "inputs" / "benchmark-cluster.h5", "--ranks", 100_000)
    assert plans["reduction_sum"]["memory"] == 6e10 * 8 / 100_000
    assert all(len(one) > 1 for one in plans.values())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ranks", 4], "--ranks requires --dry-run"),
        (["--dry-run", "--ranks", 0], "--ranks"),
        (["--dry-run", "--ranks", 4, "--fill", 0.5], "excludes"),
        (
            ["--dry-run", "--ranks", 4, "--launch", "local_hamiltonian.band_group_ranks=3"],
            "does not divide 4 ranks",
        ),
        (
            ["--dry-run", "--ranks", 2, "--only", "lcao_scf", "--replicate", "20x20x20"],
            "above the library's limit",
        ),
    ],
)
def test_a_plan_that_cannot_be_made_is_refused(miniapp, options, cause):
    assert cause in miniapp.refusal(WATER, *options)
