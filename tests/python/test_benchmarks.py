"""The frozen problems."""

import hashlib
import re

import h5py
import pytest

from helpers import ROOT, WATER
from miniapp_tools.cli import main
from miniapp_tools.comparison.weights import SCORED
from miniapp_tools.kinds import KINDS

SIZES = ["small", "medium", "large"]


@pytest.mark.parametrize("size", [*SIZES, "cluster"])
def test_each_problem_has_the_published_checksum(size):
    """A changed problem needs a new version, since scores of the old one no longer compare."""
    rules = (ROOT / "docs" / "run-rules.md").read_text()
    (published,) = re.findall(rf"(\w{{64}})  inputs/benchmark-{size}.h5", rules)
    assert hashlib.sha256((ROOT / "inputs" / f"benchmark-{size}.h5").read_bytes()).hexdigest() == published


@pytest.mark.parametrize("size", [*SIZES, "cluster"])
def test_each_problem_is_a_small_recipe_that_can_be_checked_and_scored(size):
    path = ROOT / "inputs" / f"benchmark-{size}.h5"
    assert path.stat().st_size < 2**20
    with h5py.File(path) as file:
        for workload in file["workloads"].values():
            assert workload.attrs["description"] == f"benchmark-{size}, version 1"
            assert workload.attrs["kind"] in KINDS.keys() & SCORED.keys()
            assert all(answer.attrs["source"] for answer in workload.get("expected", {}).values())
            assert "expected" in workload or size == "cluster"


@pytest.mark.parametrize(
    ("size", "on_a_cpu", "on_a_gpu"), [("small", 2, 3.25), ("medium", 16, 16), ("large", 60, 60)]
)
def test_each_problem_has_its_size(miniapp, size, on_a_cpu, on_a_gpu):
    listed = miniapp.call(ROOT / "inputs" / f"benchmark-{size}.h5", "--dry-run")
    peaks = [float(peak) for peak in re.findall(r"about ([\d.]+) GB", listed.stdout)]
    assert listed.returncode == 0
    gigabytes = on_a_gpu if miniapp.has_back_end("Cuda") else on_a_cpu
    assert gigabytes <= max(peaks) <= gigabytes + 0.05


def test_the_stored_answers_apply_to_the_replicated_problem(miniapp):
    outcome = miniapp.run(ROOT / "inputs" / "benchmark-small.h5", "--only", "local_hamiltonian")
    assert sum(name.startswith("stored") for name in outcome.checks()) == 5


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf"])
def test_the_clusters_bulk_answers_hold_for_abacuss_smaller_supercell(miniapp, kind):
    """The medium benchmark's stored answers stand in for a run's results."""
    with (
        h5py.File(ROOT / "inputs" / "benchmark-medium.h5") as medium,
        h5py.File(miniapp.folder / "results.h5", "w") as results,
    ):
        results.attrs.update(format="miniapp-results", format_version=1)
        medium.copy(f"workloads/{kind}/expected", results, f"workloads/{kind}")
        replicas = medium["workloads"][kind].attrs["replicate"]
        results["workloads"][kind].attrs.update(kind=kind, replicate=replicas)
    with miniapp.edit(ROOT / "inputs" / "benchmark-cluster.h5") as file:
        file["workloads"][kind].attrs["replicate"] = replicas
    check = ["check", str(miniapp.edited), str(miniapp.folder / "results.h5"), "--only", kind]
    assert main(check) == 0
    for name, error in {"energy": 0.5, "eigenvalues": 0.003, "forces": 0.003, "stress": 3e-5}.items():
        with h5py.File(miniapp.folder / "results.h5", "r+") as results:
            right = results[f"workloads/{kind}/{name}"][()]
            results[f"workloads/{kind}/{name}"][()] = right + error
        assert main(check) == 1, name
        with h5py.File(miniapp.folder / "results.h5", "r+") as results:
            results[f"workloads/{kind}/{name}"][()] = right


def test_bulk_answers_are_checked_at_any_replication(miniapp):
    """The dimer's Gamma point is far from its bulk, so it passes only as it stands."""
    with miniapp.edit(WATER) as file:
        expected = file["workloads/lcao_scf/expected"]
        expected["bulk_mean_eigenvalue"] = expected.pop("eigenvalues")[()].mean()
        for name in ("energy", "forces", "stress"):
            expected.move(name, f"bulk_{name}")
    names = [f"stored bulk_{name}" for name in ("energy", "mean_eigenvalue", "forces", "stress")]
    checks = miniapp.run(miniapp.edited, "--only", "lcao_scf").checks()
    assert [checks[name] for name in names] == [True] * 4
    checks = miniapp.run(miniapp.edited, "--only", "lcao_scf", "--replicate", "2x1x1", status=1).checks()
    assert [checks[name] for name in names] == [False] * 4
    assert checks["the same forces in every replica"]
