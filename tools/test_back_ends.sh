#!/usr/bin/env bash
# Builds and tests the back ends and toolchains that tools/test.sh leaves out, on a machine with no GPU.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
cd "$root"

# CI runs the first three.
steps=(cuda_kernels hip_kernels sycl cuda cuda_generations hip hip_gfx942 sycl_tests sycl_sub_groups clang clang_cuda slurm)
once=(--no-tune --repeat 1)
# The back end's folder, every family and the SCFs. Nothing is linked, so Kokkos's own libraries are left unbuilt.
kernels=(-DCMAKE_OPTIMIZE_DEPENDENCIES=ON --target=miniapp_{backends,dft}
  --target=miniapp_kernels_{reduction,constraints,covariant_derivative,grid_integration,local_hamiltonian})

build() {
  local flags=(-DMINIAPP_WARNINGS_AS_ERRORS=ON) copy=$root/build/kokkos-copy
  # Each new folder would spend a minute on the download that has failed already.
  [[ ! -d $copy ]] ||
    flags+=(-DFETCHCONTENT_SOURCE_DIR_KOKKOS="$copy/kokkos" -DFETCHCONTENT_SOURCE_DIR_KOKKOSKERNELS="$copy/kokkos-kernels")
  tools/build.sh "$@" "${flags[@]}"
}

# With no GPU, a build for one must say so in one line, with status 3.
expect_no_gpu() {
  local message status=0
  message=$(CUDA_VISIBLE_DEVICES='' HIP_VISIBLE_DEVICES=-1 ./miniapp inputs/water.h5 2>&1) || status=$?
  echo "$message"
  [[ $status == 3 && $message == *'no GPU'* && $message != *$'\n'* ]]
}

step_cuda_kernels() { build cuda -DKokkos_ARCH_HOPPER90=ON "${kernels[@]}"; }

step_hip_kernels() { build hip -DKokkos_ARCH_AMD_GFX90A=ON "${kernels[@]}"; }

step_sycl() {
  build sycl
  ./miniapp --self-test
}

step_cuda() {
  build cuda --tests -DKokkos_ARCH_HOPPER90=ON
  # nvcc keeps a kernel lambda's helpers apart for each source file, so one that two files make can crash the host.
  local shared
  shared=$(nm --demangle miniapp | grep -o '__nv_hdl_helper.*fp_copier$' | sort | uniq --repeated)
  [[ -z $shared ]] || { say "move these kernels out of their headers: $shared" && exit 1; }
  expect_no_gpu
}

# The native variants have other instructions for other generations.
step_cuda_generations() {
  local generation
  for generation in AMPERE80 BLACKWELL100; do
    build cuda --folder="cuda-${generation,,}" -DKokkos_ARCH_$generation=ON -DCMAKE_OPTIMIZE_DEPENDENCIES=ON \
      --target=miniapp_kernels_{reduction,grid_integration,local_hamiltonian}
  done
}

step_hip() {
  build hip -DKokkos_ARCH_AMD_GFX90A=ON
  expect_no_gpu
}

step_hip_gfx942() {
  build hip --tests --folder=hip-gfx942 -DKokkos_ARCH_AMD_GFX942=ON
  expect_no_gpu
}

# Each process compiles the kernels that it uses, so the tests share one, as they would not under ctest.
step_sycl_tests() {
  build sycl --tests
  build/sycl/miniapp_tests --gtest_brief=1
  ctest --test-dir build/sycl --output-on-failure --no-tests=error --tests-regex '^OnRanks.2$'
  ./miniapp inputs/forms.h5 --variant all "${once[@]}"
  ./miniapp inputs/water.h5 --variant all "${once[@]}"
}

# Intel's CPU device runs a kernel in sub-groups of the width that it is vectorised to. At 32, the AVX-512 code that it
# generates stores registers to a misaligned stack and crashes, so the wide sizes are compiled for AVX2.
step_sycl_sub_groups() {
  build sycl
  local size
  for size in 4 8 16 32 64; do
    say "sub-groups of $size"
    local device=("CL_CONFIG_CPU_VECTORIZER_MODE=$size")
    ((size < 32)) || device+=(CL_CONFIG_CPU_TARGET_ARCH=core-avx2)
    env "${device[@]}" ./miniapp --self-test
  done
}

# Clang, libc++ and MPICH in place of GCC, libstdc++ and Open MPI. The system's GoogleTest is for libstdc++.
step_clang() {
  install_packages clang-19 libomp-19-dev libc++-19-dev libc++abi-19-dev googletest mpich libmpich-dev libscalapack-mpich-dev
  install_python_tools test
  local clang=(-DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS=-stdlib=libc++)
  local gtest=$root/build/googletest
  cmake -S /usr/src/googletest -B "$gtest" "${clang[@]}" -DBUILD_GMOCK=OFF -DCMAKE_INSTALL_PREFIX="$gtest/installed"
  cmake --build "$gtest" --target install
  build openmp --tests --folder=clang "${clang[@]}" -DGTest_ROOT="$gtest/installed" -DMPI_EXECUTABLE_SUFFIX=.mpich
  ctest --test-dir build/clang --output-on-failure --no-tests=error
  # The system's OpenBLAS brings GCC's OpenMP runtime. A run must say so, and the manual's remedy must work.
  [[ $(./miniapp inputs/water.h5 "${once[@]}" 2>&1) == *'One OpenMP runtime'* ]]
  mkdir -p build/one-openmp
  ln -sf "$(clang++-19 -print-file-name=libomp.so.5)" build/one-openmp/libgomp.so.1
  LD_LIBRARY_PATH=$root/build/one-openmp build/venv/bin/pytest -ra tests/python/test_{ranks,evidence}.py
}

# CUDA 13 needs Clang 22, which warns that it is newer than itself, and whose OpenMP cannot stand beside Clang 19's.
step_clang_cuda() {
  install_packages clang-22
  build cuda --folder=clang-cuda -DCMAKE_CXX_COMPILER=clang++-22 -DKokkos_ARCH_HOPPER90=ON -DKokkos_ENABLE_OPENMP=OFF \
    -DCMAKE_CXX_FLAGS=-Wno-unknown-cuda-version
  expect_no_gpu
}

step_slurm() {
  ((EUID == 0)) || { say "starting a Slurm needs root" && exit 2; }
  install_packages slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge
  install_python_tools test
  build openmp
  build/venv/bin/pytest -ra tests/python/test_slurm.py
}

(($#)) || set -- "${steps[@]}"
for step; do
  [[ " ${steps[*]} " == *" $step "* ]] || { echo "usage: tools/test_back_ends.sh [STEP ...], of: ${steps[*]}" >&2 && exit 2; }
done
for step; do
  started=$SECONDS
  "step_$step"
  say "$step passed, in $((SECONDS - started)) s"
done
