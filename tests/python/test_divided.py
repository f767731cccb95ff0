"""Ranks that divide a problem get one rank's answers."""

import os

import numpy as np
import pytest

from helpers import FORMS, MOLECULE, WATER, make_input
from test_elements import make_radical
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
    [
        (2, ["--variant", "parent"], 1e-11),
        (3, [], 1e-11),
        (4, ["--launch", "local_hamiltonian.band_group_ranks=2"], 1e-11),
        (7, [], 1e-11),
        (3, ["--precision", "half"], 1e-4),
    ],
)
def test_every_family_matches_one_rank(miniapp, on_ranks, ranks, options, tolerance):
    file = write_awkward_input(miniapp)
    alone = miniapp.run(file, *([] if "--launch" in options else options))
    together = on_ranks(ranks).run(file, *options)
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
            assert not kernel.keys() & {"communication_seconds", "sent_bytes"}
            assert 0 <= shared["communication_seconds"] <= shared["seconds"]["max"]
            if kernel["name"] in ("density", "force_stress", "lincs", "sum", "laplacian", "subspace_matrix"):
                assert shared["communication_seconds"] > 0
                assert shared["sent_bytes"] > 0

    assert (alone.report["mode"], len(alone.report["ranks"])) == ("shared", 1)
    assert [rank["rank"] for rank in together.report["ranks"]] == list(range(ranks))
    assert {rank["host"] for rank in together.report["ranks"]} == {os.uname().nodename}


ON_A_GRID = "dense.largest_order_on_one_rank=0,dense.panel_elements=20"


def assert_same_scf(alone, together):
    assert together.workload["kernels"][0]["sent_bytes"] > 0
    ((name, results),) = alone.results.items()
    for key, values in results.items():
        assert together.results[name][key] == pytest.approx(values, rel=0, abs=1e-9), key


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md"])
def test_scfs_and_dynamics_match_one_rank(miniapp, on_ranks, kind):
    program = miniapp.executable.read_bytes()
    scalapack = "ScaLAPACK" if b"pdsyevd_" in program else "rank 0 alone"
    elpa = "ELPA" if b"elpa_setup" in program else scalapack
    assert make_input(miniapp.folder, kind, "--steps", 1) == 0
    alone = miniapp.run(miniapp.folder / "a.h5")
    for ranks, launch, solver in [
        (2, "dense.largest_order_on_one_rank=1000", "rank 0 alone"),
        (3, ON_A_GRID, elpa),
        (4, f"{ON_A_GRID},dense.elpa=0,local_hamiltonian.band_group_ranks=2", scalapack),
        (7, ON_A_GRID, elpa),
    ]:
        read = [
            one
            for one in launch.split(",")
            if (kind == "pw_scf" or "band_group" not in one) and (elpa == "ELPA" or "elpa" not in one)
        ]
        if scalapack != "ScaLAPACK":
            read = [one for one in read if "largest" not in one]
        if kind != "pw_scf":
            read = [one for one in read if "panel" not in one]
        together = on_ranks(ranks).run(miniapp.folder / "a.h5", *(f"--launch={one}" for one in read))
        assert_same_scf(alone, together)
        assert any(
            note.startswith(f"{solver} solves the eigenproblems") for note in together.workload["notes"]
        )


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf"])
def test_ranks_may_outnumber_the_bands_and_the_planes(miniapp, on_ranks, kind):
    assert make_input(miniapp.folder, kind, "--ecut", 2, "--grid", 6, 12, 12, structure=HYDROGEN) == 0
    assert_same_scf(miniapp.run(miniapp.folder / "a.h5"), on_ranks(7).run(miniapp.folder / "a.h5"))


def test_a_core_and_a_smearing_match_one_rank(miniapp, on_ranks):
    file = make_radical(miniapp.folder, "pw_scf")
    assert_same_scf(miniapp.run(file), on_ranks(3).run(file))


def test_a_large_result_reaches_the_file_in_pieces(miniapp, on_ranks):
    """The first has every replica, in more than one piece, and the second a sample of them."""
    for replicas in ("1x1x1", "4x4x3"):
        problem = [WATER, "--only", "constraints", "--replicate", replicas]
        alone, together = (one.run(*problem).results["constraints"] for one in (miniapp, on_ranks(3)))
        assert ("sampled_copies" in alone) == (replicas != "1x1x1")
        for name in ("x_constrained", "v_constrained", "v_projected"):
            assert np.array_equal(together[name], alone[name])
