"""The C++ folders depend on each other in one direction, and each keeps to its job."""

import re
from pathlib import PurePosixPath

import pytest

from helpers import ROOT

SOURCE = ROOT / "src"
LAYERS = [
    "core",
    "comm",
    "backends",
    "math",
    "kernels",
    "dft",
    "io",
    "platform",
    "harness",
    "workloads",
    "app",
]
FROZEN = LAYERS[LAYERS.index("io") :]
FILES = {
    path.relative_to(SOURCE).as_posix(): path.read_text() for path in SOURCE.rglob("*") if path.is_file()
}
FAMILIES = {path.name for path in (SOURCE / "kernels").iterdir() if path.is_dir()}


def folder_of(name):
    """The nearest folder that has a CMakeLists.txt."""
    return next(str(folder) for folder in PurePosixPath(name).parents if f"{folder}/CMakeLists.txt" in FILES)


def layer_of(name):
    return LAYERS.index(name.split("/")[0])


def includes():
    """Yields (file, header, the header's folder). A family's public header counts as in its folder."""
    for name, text in FILES.items():
        for header in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            if not header.startswith("miniapp/"):
                yield name, header, folder_of(header)
            elif (family := PurePosixPath(header).stem) in FAMILIES:
                yield name, header, f"kernels/{family}"


def files_that_match(pattern):
    return {name for name, text in FILES.items() if re.search(pattern, text, re.IGNORECASE)}


def test_the_build_takes_the_folders_in_the_order_of_the_layers():
    assert re.findall(r"add_subdirectory\((\w+)\)", FILES["CMakeLists.txt"]) == LAYERS


def test_no_file_includes_from_a_later_layer():
    assert [(name, header) for name, header, folder in includes() if layer_of(folder) > layer_of(name)] == []


def test_a_folder_declares_every_folder_that_it_includes_from():
    undeclared = set()
    for name, _, folder in includes():
        own = folder_of(name)
        uses = re.search(r"USES ([a-z_/\s]+)", FILES[f"{own}/CMakeLists.txt"])
        # workloads/ itself has only the table of kinds, which each program generates.
        if "workloads" not in (own, folder) and folder not in [own, *(uses[1].split() if uses else [])]:
            undeclared.add((own, folder))
    assert undeclared == set()


def test_only_a_family_includes_its_private_headers():
    private = [(name, header, folder) for name, header, folder in includes() if header.startswith("kernels/")]
    assert private
    assert [(name, header) for name, header, folder in private if folder_of(name) != folder] == []


def test_the_families_know_only_the_reductions_of_each_other():
    used = {
        folder
        for name, _, folder in includes()
        if name.startswith("kernels/") and folder.startswith("kernels/") and folder != folder_of(name)
    }
    assert used == {"kernels/reduction"}


def test_only_the_back_ends_and_the_native_folders_name_a_vendor():
    vendor = r"cuda|cufft|cublas|cusolver|nvcc|nvml|nvidia|\bhip\b|rocm|sycl"
    naming = files_that_match(vendor)
    assert "backends/cuda/fft.cpp" in naming
    assert [name for name in naming if not re.match(r"backends/|kernels/\w+/(cuda|hip|sycl)/", name)] == []

    # Outside src/, the one mention is the enumerator that programs have been written against.
    others = [ROOT / "CMakeLists.txt", *(ROOT / "cmake").iterdir(), *(ROOT / "include" / "miniapp").iterdir()]
    lines = [
        line for path in others for line in path.read_text().splitlines() if re.search(vendor, line, re.I)
    ]
    assert [line.split(",")[0].strip() for line in lines] == ["cuda = native"]


@pytest.mark.parametrize(
    ("pattern", "layers"),
    [
        (r"<mpi\.h>|\bMPI_[A-Z]\w+\(", ["comm"]),
        (r"<hdf5\.h>|\bH5[A-Z]\w+\(", ["io"]),
        (r"Stopwatch|Kokkos::Timer|time_calls|io::Check|\bflops\(", FROZEN),
    ],
)
def test_a_job_stays_in_its_folders(pattern, layers):
    doing = files_that_match(pattern)
    assert doing
    assert [name for name in doing if name.split("/")[0] not in layers] == []
