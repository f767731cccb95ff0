"""What a report says of the build, the machine and the problem."""

import json
import os
import platform
import zlib

import h5py
import numpy as np
import pytest

from helpers import FORMS

SUM = {"kind": "reduction", "operation": "sum", "length": 100000}


def test_the_build_the_machine_and_the_roofline(miniapp):
    report = miniapp.run(FORMS, "--only", "local_hamiltonian,sum_single", "--variant", "all").report
    build, machine = report["build"], report["machine"]
    assert "-ffp-contract=fast" in build["flags"]
    assert build["kokkos"] in build["kokkos_configuration"]
    assert build["libraries"].keys() >= {"Kokkos", "Kokkos Kernels", "FFT", "HDF5"}
    assert any(name.startswith("libc.") or name.startswith("libc-") for name in build["shared_objects"])
    assert len(machine["thread_binding"]["cpus"]) == machine["threads"]
    for value in (machine["power_cap_watts"], machine["max_clock_hertz"], report["workloads"][0]["joules"]):
        assert value == "not available" or value >= 0

    for workload in report["workloads"]:
        for kernel in workload["kernels"]:
            moving = kernel["bytes"] / machine["copy_bytes_per_second"]
            computing = kernel["flops"] / machine["matrix_flops_per_second"][kernel["precision"]]
            assert kernel["roofline"] == {
                "fraction": pytest.approx(max(moving, computing) / kernel["seconds"]["median"]),
                "bound": "memory" if moving >= computing else "compute",
            }
        rates = workload["figures_of_merit"]
        assert [rate["variant"] for rate in rates][:2] == ["parent", "portable"]
        assert workload["figure_of_merit"] == max(rates, key=lambda rate: rate["value"])


def test_the_binding_is_the_real_one(miniapp, monkeypatch):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if not miniapp.has_back_end("OpenMP") or len(cpus) < 2:
        pytest.skip("needs an OpenMP build and two CPUs")
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    for places, bound in [(cpus, True), (2 * cpus[:1], False)]:
        monkeypatch.setenv("OMP_PLACES", ",".join(f"{{{cpu}}}" for cpu in places))
        outcome = miniapp.run(miniapp.write(SUM), "--kokkos-num-threads=2")
        assert outcome.report["machine"]["thread_binding"] == {"bound": bound, "cpus": list(map(str, places))}
        assert ("warning: the 2 threads are not bound" in outcome.table) != bound


def test_the_threads_of_kokkos_and_of_the_blas_are_counted(miniapp, monkeypatch):
    if miniapp.has_back_end("Serial"):
        pytest.skip("needs a build with threads")
    for name in ("OMP_NUM_THREADS", "KOKKOS_NUM_THREADS", "OMP_PLACES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    report = miniapp.run(miniapp.write(SUM)).report
    assert report["machine"]["threads"] == len(os.sched_getaffinity(0))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    report = miniapp.run(miniapp.write(SUM)).report
    assert report["machine"]["threads"] == 1
    if any("openblas" in name for name in report["build"]["shared_objects"]):
        assert report["machine"]["blas_threads"] == 1


@pytest.mark.parametrize("processor", ["Nehalem", "Sandybridge"])
def test_the_report_names_the_kernels_that_openblas_chose(miniapp, monkeypatch, processor):
    monkeypatch.setenv("OPENBLAS_CORETYPE", processor)
    build = miniapp.run(miniapp.write(SUM)).report["build"]
    if platform.machine() != "x86_64" or not any("openblas" in name for name in build["shared_objects"]):
        pytest.skip("needs a shared OpenBLAS on x86-64")
    assert processor in build["libraries"]["BLAS"]


def test_the_hash_is_of_the_values(miniapp):
    def hash_of(attributes, datasets):
        outcome = miniapp.run(miniapp.write(SUM | attributes, datasets))
        with h5py.File(miniapp.folder / "results.h5") as results:
            stored = results["workloads/job"].attrs
            assert stored["problem_hash"] == outcome.workload["problem_hash"]
            assert (
                list(stored["replicate"])
                == outcome.workload["replicate"]
                == attributes.get("replicate", [1, 1, 1])
            )
        return outcome.workload["problem_hash"]

    stream = b"@kind\0reduction\0@length\0%b@operation\0sum\0more/x\0%b"
    expected = zlib.crc32(stream % (np.float64(100000).tobytes(), np.array([1.0, 2.0]).tobytes()))
    assert hash_of({}, {"more/x": [1.0, 2.0]}) == f"{expected:08x}"
    same = {"length": [1e5], "kind": np.bytes_("reduction"), "description": "?", "replicate": [2, 1, 1]}
    assert hash_of(same, {"more/x": np.array([1, 2], ">i2"), "expected/other": 0}) == f"{expected:08x}"
    assert hash_of({}, {"more/x": [1.0, 2.0 + 1e-15]}) != f"{expected:08x}"


def test_a_sustained_run_lasts_as_long_as_asked(miniapp, tmp_path):
    done = miniapp.call(miniapp.write(SUM), "--sustain", 0.5, "--json", tmp_path / "long.json")
    assert "sustained for" in done.stdout
    (kernel,) = json.loads((tmp_path / "long.json").read_text())["workloads"][0]["kernels"]
    first, *_, last = kernel["sustained"]["windows"]
    assert last["end"] >= 0.5
    assert kernel["sustained"]["sag"] == pytest.approx(1 - first["seconds"] / last["seconds"])
