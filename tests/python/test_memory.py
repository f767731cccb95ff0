"""The estimate of a run's memory, against what it really takes, and what is done with it."""

import json
import re
import resource

import numpy as np
import pytest

from helpers import FORMS, WATER

NOTHING = {"kind": "reduction", "operation": "sum", "length": 0}


@pytest.mark.parametrize(
    ("file", "name", "copies", "variant"),
    [
        (WATER, "constraints", "3x2x2", "best"),
        (WATER, "constraints", "2x2x2", "parent"),
        (WATER, "grid_integration", "2x1x1", "best"),
        (WATER, "local_hamiltonian", "2x2x1", "best"),
        (WATER, "local_hamiltonian", "2x1x1", "parent"),
        (WATER, "reduction_sum", "2x1x1", "best"),
        (WATER, "covariant_derivative", "2x2x1", "best"),
        (WATER, "lcao_scf", "1x1x1", "best"),
        (WATER, "pw_scf", "1x1x1", "best"),
    ],
)
def test_the_estimate_is_near_the_measured_peak(miniapp, file, name, copies, variant):
    idle = miniapp.run(miniapp.write(NOTHING)).workload["peak_bytes"]
    workload = miniapp.run(file, "--only", name, "--replicate", copies, "--variant", variant).workload
    slack = 2e8 if miniapp.has_back_end("Cuda") else 1e7  # libraries' code and workspaces
    assert workload["estimated_bytes"] == pytest.approx(workload["peak_bytes"] - idle, rel=0.25, abs=slack)


def test_the_peak_is_each_workloads_own(miniapp):
    long, short = miniapp.run(WATER, "--only", "reduction_sum,reduction_virial").report["workloads"]
    assert long["peak_bytes"] - short["peak_bytes"] == pytest.approx(8 * (2**24 - 2**22), rel=0.1)


def test_a_dry_run_counts_past_32_bits(miniapp):
    listed = miniapp.call(
        WATER, "--dry-run", "--replicate", "30x30x30", "--only", "local_hamiltonian,reduction_sum"
    )
    bands, values = listed.stdout.splitlines()
    assert values == "reduction_sum (reduction): length 452984832000; about 3.62 TB"
    # Complex and real bands, in and out, with as many waves as fill the sphere.
    waves = 27000 * 11.7443**3 * 60**1.5 / (6 * np.pi**2)
    petabytes = float(re.search(r"bands 864000, grid 1800x1800x1800; about ([\d.]+) PB", bands)[1])
    assert petabytes == pytest.approx(48 * 864000 * waves / 1e15, rel=0.01)


def test_a_run_is_refused_under_a_limit_on_its_memory(miniapp):
    if miniapp.has_back_end("Cuda"):
        pytest.skip("CUDA cannot start in a small address space")
    done = miniapp.call(
        miniapp.write(NOTHING | {"length": 2**29}),
        "--kokkos-num-threads=1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)),
    )
    assert (done.returncode, done.stdout) == (3, "")
    assert "out of memory: job needs about 4.29 GB" in done.stderr


def test_fill_chooses_a_replication_for_each_workload(miniapp):
    total = miniapp.run(miniapp.write(NOTHING)).report["machine"]["memory_bytes"]
    share = 3e8 / total
    report = miniapp.folder / "filled.json"
    options = ["--only", "constraints,or", "--repeat", 1, "--fill", f"{share:.9f}", "--json", report]
    assert miniapp.call(FORMS, *options).returncode == 0
    for workload in json.loads(report.read_text())["workloads"]:
        assert 2.4e8 < workload["estimated_bytes"] <= 3e8
        assert "--fill chose --replicate" in workload["notes"][0]
    assert "--replicate 1x1x1" in miniapp.call(miniapp.write(NOTHING), "--dry-run", "--fill", "50%").stdout


def many_results(miniapp, count):
    """Writes workloads that each leave 24 MB of results, which is a third of what each needs to run."""
    with miniapp.edit(FORMS) as file:
        file.move("workloads", "forms")
        file["forms/constraints"].attrs["replicate"] = [24, 24, 24]
        for n in range(count):
            file[f"workloads/c{n}"] = file["forms/constraints"]
    return miniapp.edited


def bytes_of_run(listing):
    """Gives what the host needs, by the last line of a dry run."""
    assert listing.splitlines()[-1].startswith("with the results that are kept")
    number, unit = re.findall(r"([\d.]+) ([MG])B", listing)[-1]
    return float(number) * {"M": 1e6, "G": 1e9}[unit]


def test_the_results_that_pile_up_are_counted(miniapp):
    if miniapp.has_back_end("Cuda"):
        pytest.skip("CUDA cannot start in a small address space")
    results = miniapp.folder / "results.h5"
    run = [many_results(miniapp, 30), "--repeat", 1, "--kokkos-num-threads=1"]
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (800 << 20, 800 << 20))}
    assert miniapp.call(*run, "--only", "c0,c1", "--output", results, **small).returncode == 0
    results.unlink()
    done = miniapp.call(*run, "--output", results, **small)
    assert (done.returncode, done.stdout, results.exists()) == (3, "", False)
    assert re.search("needs about .* with the results that are kept", done.stderr)

    # The last workload adds to the others' arrays.
    run = [many_results(miniapp, 4), "--repeat", 1, "--output", results]
    last = miniapp.run(run[0]).report["workloads"][-1]["estimated_bytes"]
    expected = last + 3 / 4 * results.stat().st_size
    assert bytes_of_run(miniapp.call(*run, "--dry-run").stdout) == pytest.approx(expected, rel=0.1)


def test_fill_leaves_room_for_the_results(miniapp):
    if miniapp.has_back_end("Cuda"):
        pytest.skip("the share is of the GPU's memory, and the results are on the host")
    total = miniapp.run(miniapp.write(NOTHING)).report["machine"]["memory_bytes"]
    options = ["--only", "constraints,or", "--fill", f"{3e8 / total:.9f}", "--dry-run"]
    plain, kept = (
        miniapp.call(FORMS, *options, *more).stdout for more in ([], ["--output", miniapp.folder / "out.h5"])
    )
    assert 2.4e8 < bytes_of_run(kept) <= 3e8
    assert int(re.search(r"length (\d+)", kept)[1]) < 0.9 * int(re.search(r"length (\d+)", plain)[1])


def test_the_results_of_a_large_system_are_a_sample_of_its_copies(miniapp):
    one = miniapp.run(FORMS, "--only", "constraints").results["constraints"]["x_constrained"][:24]
    results = miniapp.run(FORMS, "--only", "constraints", "--replicate", "14x14x14").results["constraints"]
    copies = results["sampled_copies"].astype(int)
    assert (copies[0], copies[-1], len(copies)) == (0, 56**3 - 1, 2730)
    with miniapp.edit(FORMS) as file:
        shifts = np.transpose(np.unravel_index(copies, (56, 56, 56))) @ file["workloads/constraints/box"][()]
    assert np.abs(results["x_constrained"].reshape(-1, 24, 3) - shifts[:, None] - one).max() < 1e-11
