"""Ranks that divide a problem get one rank's answers."""

import os

import numpy as np
import pytest

from helpers import FORMS, MOLECULE, make_input
from test_ranks import LATTICE, SUM

HYDROGEN = "\n".join(["2", MOLECULE.splitlines()[1], "H 0.1 0.2 0.3", "H 0.7 0.5 0.6", ""])  # one band


def write_awkward_input(miniapp):
    """Every form of every family, in uneven sizes, and with fewer bands, groups and rows than ranks."""
    with miniapp.edit(FORMS) as file:
        workloads = file["workloads"]
        for name in list(workloads):
            if "expected" in workloads[name]:
                del workloads[name]["expected"]
            if "length" in workloads[name].attrs:
                workloads[name].attrs["length"] = 1001
        workloads["grid_integration"].attrs["grid"] = [11, 13, 18]
        workloads["local_hamiltonian"].attrs.update(bands=2, cutoff=3.0, grid=[21, 24, 25])
        workloads["constraints"].attrs["replicate"] = [1, 1, 5]
        workloads.create_group("lattice").attrs.update(LATTICE)
        workloads.create_group("short").attrs.update(SUM, operation="columns", length=2)
        bond = workloads.create_group("one_bond")
        bond.attrs["kind"] = "constraints"
        x = np.array([[0, 0, 0], [1.0, 0, 0], [5, 5, 5]])
        bond.update(x_before=x, x_unconstrained=1.01 * x, v_unconstrained=x, masses=[1, 2, 3], dt=0.1)
        bond.update(constraint_pairs=[[0, 1]], constraint_lengths=[1])
    return miniapp.edited


@pytest.mark.parametrize(
    ("ranks", "options", "tolerance"),
    [(2, ["--variant", "parent"], 1e-11), (3, [], 1e-11), (4, [], 1e-11), (3, ["--precision", "half"], 1e-4)],
)
def test_every_family_matches_one_rank(miniapp, on_ranks, ranks, options, tolerance):
    file = write_awkward_input(miniapp)
    alone, together = miniapp.run(file, *options), on_ranks(ranks).run(file, *options)
    assert together.table.count("PASS: every workload") == 1
    for name, results in alone.results.items():
        assert together.results[name].keys() == results.keys()
        for key, values in results.items():
            error = np.abs(together.results[name][key] - values).max()
            assert error <= (1e-4 if name == "sum_single" else tolerance) * np.abs(values).max(), (name, key)
    for one, many in zip(alone.report["workloads"], together.report["workloads"], strict=True):
        assert (one["problem"], len(one["checks"])) == (many["problem"], len(many["checks"]))
        for kernel, shared in zip(one["kernels"], many["kernels"], strict=True):
            assert (kernel["flops"], kernel["bytes"]) == (shared["flops"], shared["bytes"])
            assert "communication_seconds" not in kernel
            assert 0 <= shared["communication_seconds"] <= shared["seconds"]["max"]
            if kernel["name"] in ("density", "force_stress", "lincs", "sum", "laplacian", "subspace_matrix"):
                assert shared["communication_seconds"] > 0

    assert (alone.report["mode"], len(alone.report["ranks"])) == ("shared", 1)
    assert [rank["rank"] for rank in together.report["ranks"]] == list(range(ranks))
    assert {rank["host"] for rank in together.report["ranks"]} == {os.uname().nodename}


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md"])
def test_scfs_and_dynamics_match_one_rank(miniapp, on_ranks, kind):
    for structure, counts in [(MOLECULE, (2, 3)), (MOLECULE if kind == "md" else HYDROGEN, (4,))]:
        assert make_input(miniapp.folder, kind, "--steps", 1, structure=structure) == 0
        alone = miniapp.run(miniapp.folder / "a.h5").results[kind]
        for ranks in counts:
            together = on_ranks(ranks).run(miniapp.folder / "a.h5")
            assert together.workload["kernels"][0]["communication_seconds"] > 0
            for key, values in alone.items():
                assert together.results[kind][key] == pytest.approx(values, rel=0, abs=1e-9), (ranks, key)
