"""The frozen problems."""

import hashlib
import re

import h5py
import pytest

from helpers import ROOT
from miniapp_tools.comparison.weights import SCORED
from miniapp_tools.kinds import KINDS

SIZES = ["small", "medium", "large"]


@pytest.mark.parametrize("size", SIZES)
def test_each_problem_has_the_published_checksum(size):
    """A changed problem needs a new version, since scores of the old one no longer compare."""
    rules = (ROOT / "docs" / "run-rules.md").read_text()
    (published,) = re.findall(rf"(\w{{64}})  inputs/benchmark-{size}.h5", rules)
    assert hashlib.sha256((ROOT / "inputs" / f"benchmark-{size}.h5").read_bytes()).hexdigest() == published


@pytest.mark.parametrize("size", SIZES)
def test_each_problem_is_a_small_recipe_that_can_be_checked_and_scored(size):
    path = ROOT / "inputs" / f"benchmark-{size}.h5"
    assert path.stat().st_size < 2**20
    with h5py.File(path) as file:
        for workload in file["workloads"].values():
            assert workload.attrs["description"] == f"benchmark-{size}, version 1"
            assert workload.attrs["kind"] in KINDS.keys() & SCORED.keys()
            assert all(answer.attrs["source"] for answer in workload["expected"].values())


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
