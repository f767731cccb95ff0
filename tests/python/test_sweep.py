"""The commands that run the program and then compare."""

import json

import pytest

from miniapp_tools.cli import main

QUICK = "--options=--repeat 2"


@pytest.fixture
def job(miniapp):
    return str(miniapp.write({"kind": "reduction", "operation": "sum", "length": 10**5}))


def sweep(miniapp, job, *options):
    output = miniapp.folder / "scores.json"
    places = ["--program", miniapp.executable, "--folder", miniapp.folder / "reports", "--json", output]
    status = main(["sweep", job, *map(str, places), *options])
    return json.loads(output.read_text())["sweeps"] if status == 0 else status


def test_sweeps_of_size_and_of_threads(miniapp, job):
    (sizes,) = sweep(miniapp, job, QUICK, "--replicate", "1x1x1,2x1x3")
    assert (sizes["title"], sizes["steps"]) == ("Problem size", pytest.approx([1, 6]))
    machine = json.loads((miniapp.folder / "reports" / "replicate-1x1x1.json").read_text())["machine"]
    if "OpenMP" in machine["back_end"]:
        (threads,) = sweep(miniapp, job, QUICK, "--threads", "1,2")
        assert (threads["title"], threads["steps"]) == ("Thread scaling", [1, 2])


def test_a_sweep_stops_at_a_fault(miniapp, job):
    assert sweep(miniapp, job, "--threads", "1,2", "--replicate", "1x1x1,2x2x2,3x3x3") == 2
    assert sweep(miniapp, job, "--replicate", "1x1x1,2x2x2", "--options=--only absent") == 2


def test_a_sweep_passes_on_the_status_of_a_bug(miniapp, job):
    miniapp.executable = miniapp.folder / "buggy"
    miniapp.executable.write_text("#!/bin/sh\nexit 4\n")
    miniapp.executable.chmod(0o755)
    assert sweep(miniapp, job, "--replicate", "1x1x1,2x2x2") == 4


def test_back_ends_are_built_run_and_compared(miniapp, job, tmp_path):
    """The checkout's build script stands in for a compilation by linking the program under test."""
    source = tmp_path / "checkout"
    (source / "tools").mkdir(parents=True)
    (source / "miniapp").symlink_to("build/earlier/miniapp")
    (source / "tools" / "build.sh").write_text(
        f"#!/bin/sh\ncd '{source}' && mkdir -p build/$1 && echo $@ >> calls\n"
        f"ln -s '{miniapp.executable.absolute()}' build/$1/miniapp && ln -sfn build/$1/miniapp miniapp\n"
    )
    (source / "tools" / "build.sh").chmod(0o755)
    places = ["--source", source, "--folder", tmp_path, "--json", tmp_path / "scores.json"]
    names = ["openmp", "cuda", "hip", "sycl"]
    architectures = [f"-DKokkos_ARCH_{name}=ON" for name in ("HOPPER90", "AMD_GFX90A", "INTEL_PVC")]
    flags = ["-DKokkos_ARCH_ARMV80=ON", *architectures]
    assert main(["back-ends", job, *names, *flags, QUICK, *map(str, places)]) == 0
    assert (source / "calls").read_text().splitlines() == [
        f"{name} {flags[0]} {own}".strip() for name, own in zip(names, ["", *architectures], strict=True)
    ]
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [report["label"] for report in scores["reports"]] == names
    assert str((source / "miniapp").readlink()) == "build/earlier/miniapp"
