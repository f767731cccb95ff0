"""The build's own CMake modules, each in a project of a few lines."""

import os
import subprocess

import pytest

from helpers import ROOT


def call(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("on_a_cray", [True, False])
def test_crays_transport_layer_is_linked_where_it_exists_though_nothing_calls_it(tmp_path, on_a_cray):
    (tmp_path / "gtl/lib").mkdir(parents=True)
    (tmp_path / "layer.c").write_text("int layer(void) { return 0; }\n")
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    call("cc", "-shared", tmp_path / "layer.c", "-o", tmp_path / "gtl/lib/libmpi_gtl_cuda.so")
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(site C)
        include({ROOT}/src/comm/cray_gtl.cmake)
        miniapp_find_gtl(mpi_gtl_cuda gtl)
        add_executable(main main.c)
        target_link_options(main PRIVATE LINKER:--as-needed)
        target_link_libraries(main ${{gtl}})"""
    )
    build = tmp_path / "build"
    call("cmake", "-S", tmp_path, "-B", build, CRAY_MPICH_ROOTDIR=str(tmp_path) if on_a_cray else "")
    assert call("cmake", "--build", build).returncode == 0
    assert ("libmpi_gtl_cuda" in call("readelf", "--dynamic", build / "main").stdout) == on_a_cray


@pytest.mark.parametrize(
    ("flags", "refused"),
    [("-O2", False), ("-fp-model=fast", True), ("-fp-model fast=2", True), ("-ffp-model=fast", True)],
)
def test_intels_compiler_gets_its_precise_model_and_the_fast_one_is_refused(tmp_path, flags, refused):
    script = tmp_path / "script.cmake"
    script.write_text(f'include({ROOT}/cmake/arithmetic.cmake)\nmessage("${{arithmetic_options}}")\n')
    done = call("cmake", "-DCMAKE_CXX_COMPILER_ID=IntelLLVM", f"-DCMAKE_CXX_FLAGS={flags}", "-P", script)
    assert (done.returncode != 0) == refused
    assert ("cannot be built with -fp-model=fast" if refused else "-fp-model=precise") in done.stderr
