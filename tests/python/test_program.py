"""The main job, its report, and the command line."""

import os
import pty
import subprocess

import numpy as np
import pytest

from helpers import FORMS, WATER, relative_error

KERNELS = {"potential_matrix", "density", "force_stress", "apply_complex", "apply_gamma", "subspace_matrix"}


def by_name(outcome):
    return {workload["name"]: workload for workload in outcome.report["workloads"]}


def test_the_main_job_verifies_alone_and_replicated(miniapp):
    one = miniapp.run(WATER)
    assert one.report["verified"]
    assert one.report["format_version"] == 1
    assert one.report["machine"]["copy_bytes_per_second"] > 0
    kernels = [kernel for workload in one.report["workloads"] for kernel in workload["kernels"]]
    assert {kernel["name"] for kernel in kernels} >= KERNELS | {"lincs", "sum", "column_sum"}
    assert one.table.count(" PASS\n") == len(kernels)
    for kernel in kernels:
        assert min(kernel["flops"], kernel["bytes"], kernel["seconds"]["min"]) > 0
    for workload in one.report["workloads"]:
        assert min(workload["figure_of_merit"]["value"], workload["peak_bytes"], workload["seconds"]) > 0
        assert any(check["name"].startswith("stored") for check in workload["checks"])

    six = miniapp.run(WATER, "--replicate", "3x1x2")
    assert by_name(six)["local_hamiltonian"]["problem"] == {
        "atoms": 144,
        "bands": 192,
        "grid": [180, 60, 120],
    }
    assert by_name(six)["constraints"]["problem"]["constraints"] == 6 * 65536
    assert by_name(six)["reduction_sum"]["problem"] == {"length": 6 * 2**24}
    assert "stored answers were not used" in by_name(six)["local_hamiltonian"]["notes"][0]
    small, large = one.results["grid_integration"], six.results["grid_integration"]
    assert relative_error(large["forces"], np.tile(small["forces"], (6, 1))) < 1e-11
    assert relative_error(large["energy"], 6 * small["energy"]) < 1e-12


@pytest.mark.parametrize("precision", ["double", "single"])
def test_every_form_verifies_in_every_variant(miniapp, precision):
    workloads = by_name(miniapp.run(FORMS, "--variant", "all", "--precision", precision))
    for name in ("grid_integration", "local_hamiltonian", "constraints"):
        kernels = workloads[name]["kernels"]
        assert {kernel["precision"] for kernel in kernels} == {precision}
        work = {
            variant: {k["name"]: (k["flops"], k["bytes"]) for k in kernels if k["variant"] == variant}
            for variant in ("parent", "portable")
        }
        assert work["parent"] == work["portable"] != {}


def test_a_missing_precision_becomes_the_nearest(miniapp):
    outcome = miniapp.run(FORMS, "--only", "constraints", "--precision", "half")
    assert {kernel["precision"] for kernel in outcome.workload["kernels"]} == {"single"}


@pytest.mark.parametrize("factor", [1 + 1e-7, np.nan])
@pytest.mark.parametrize(
    ("file", "workload", "answer"),
    [
        (FORMS, "grid_integration", "forces"),
        (FORMS, "local_hamiltonian", "gamma_energies"),
        (FORMS, "constraints", "x_constrained"),
        (WATER, "reduction_virial", "column_sum"),
    ],
)
def test_a_wrong_stored_value_fails(miniapp, file, workload, answer, factor):
    with miniapp.edit(file) as edited:
        stored = edited[f"workloads/{workload}/expected/{answer}"]
        values = stored[()]
        values.flat[-1] *= factor
        stored[...] = values
    outcome = miniapp.run(miniapp.edited, "--only", workload, status=1)
    assert [name for name, passed in outcome.checks().items() if not passed] == [f"stored {answer}"]
    assert "FAIL" in outcome.table
    assert "Figure of merit" not in outcome.table
    assert not outcome.report["verified"]
    assert "figure_of_merit" not in outcome.workload


def test_an_answer_that_nothing_checks_is_pointed_out(miniapp):
    file = miniapp.write({"kind": "reduction", "operation": "sum", "length": 9}, {"expected/total": 1.0})
    assert "expected/total is no answer" in miniapp.run(file).table


def test_repeat_and_launch_parameters_are_reported(miniapp):
    done = miniapp.call(FORMS, "--only", "sum_int", "--launch", "reduction.team=7")
    assert "has a launch parameter reduction.team\n" in done.stderr
    outcome = miniapp.run(FORMS, "--only", "sum_int", "--launch", "reduction.teams=7")
    assert outcome.report["launch_parameters"]["reduction.teams"] == 7
    assert outcome.workload["kernels"][0]["calls"] == 1


def test_help_version_and_dry_run(miniapp):
    assert "--replicate AxBxC" in miniapp.call("--help").stdout
    assert miniapp.call("--version").stdout.startswith("miniapp 0.")
    listed = miniapp.call(WATER, "--dry-run", "--replicate", "10x10x10", "--only", "reduction_sum")
    assert listed.stdout == "reduction_sum (reduction): length 16777216000; about 134 GB\n"


def test_progress_shows_on_a_terminal(miniapp):
    ours, theirs = pty.openpty()
    command = [miniapp.executable, FORMS, "--only", "sum_int", "--repeat", "2"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True, timeout=300)
    assert b"call 2" in os.read(ours, 4096)


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_a_long_float_sum_passes_on_any_threads_and_fails_without_one_percent(miniapp, threads):
    attributes = {"kind": "reduction", "operation": "sum", "length": 2**28}
    options = ["--precision", "single", "--variant", "all"]
    if not miniapp.has_back_end("Serial"):
        options.append(f"--kokkos-num-threads={threads}")
    whole = miniapp.run(miniapp.write(attributes), *options).workload["results"]["sum"]
    assert whole == pytest.approx(2**27, rel=1e-3)
    short = miniapp.write(attributes | {"length": int(0.99 * 2**28)}, {"expected/sum": whole})
    assert not miniapp.run(short, *options, status=1).checks()["stored sum"]


@pytest.mark.parametrize("operation", ["sum", "or", "columns"])
def test_an_empty_reduction_verifies(miniapp, operation):
    file = miniapp.write({"kind": "reduction", "operation": operation, "length": 0})
    (result,) = miniapp.run(file, "--variant", "all").results["job"].values()
    assert not np.any(result)


def test_native_is_the_back_ends_own_variant_or_else_portable(miniapp):
    outcome = miniapp.run(WATER, "--only", "reduction_sum", "--variant", "native")
    (kernel,) = outcome.workload["kernels"]
    assert kernel["variant"] == ("cuda" if miniapp.has_back_end("Cuda") else "portable")
