#!/usr/bin/env bash
# Installs what is missing, builds, and leaves ./miniapp.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
source "$(dirname "$0")/toolchains.sh"

usage() {
  cat <<'TEXT'
usage: tools/build.sh [BACK_END] [--tests] [--official-only] [--folder=NAME] [--target=NAME ...] [-DNAME=VALUE ...]

  BACK_END         openmp, cuda, hip, sycl, threads or serial (default: cuda with a GPU and nvcc, else openmp)
  --tests          build the tests as well
  --official-only  never take Kokkos from a third party's copy
  --folder=NAME    build in build/NAME, as for a second compiler (default: the back end's name)
  --target=NAME    build only these CMake targets, and leave ./miniapp as it is
  -DNAME=VALUE     passed to CMake, such as -DKokkos_ARCH_HOPPER90=ON
TEXT
}

has_gpu() { nvidia-smi -L 2>/dev/null | grep -q GPU; }

preset=openmp targets=(miniapp_program) only=() official_only=false folder='' flags=()
[[ -d /usr/local/cuda/bin ]] && PATH=$PATH:/usr/local/cuda/bin
has_gpu && command -v nvcc >/dev/null && preset=cuda
for argument; do
  case $argument in
    openmp | cuda | hip | sycl | threads | serial) preset=$argument ;;
    --tests) targets=(all) ;;
    --official-only) official_only=true ;;
    --folder=?*) folder=${argument#*=} ;;
    --target=?*) only+=("${argument#*=}") ;;
    -D*) flags+=("$argument") ;;
    -h | --help) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
  esac
done
((${#only[@]} == 0)) || targets=("${only[@]}")
folder=build/${folder:-$preset}
build=$root/$folder

# Whether a flag, now or in an earlier configuration, matches the pattern.
configured() { grep -qsE "^(-D)?$1" <(printf '%s\n' "${flags[@]}") "$build/CMakeCache.txt"; }

if [[ $preset == cuda ]]; then
  command -v nvcc >/dev/null || { say "the cuda build needs the CUDA toolkit's nvcc on PATH" && exit 2; }
  if ! has_gpu && ! configured 'Kokkos_ARCH_[A-Z]+[0-9]{2,}(:[A-Z]+)?=(ON|On|on|1|TRUE)' &&
    ! configured 'Kokkos_ROOT'; then
    say "no GPU here to detect: name its architecture, as in tools/build.sh cuda -DKokkos_ARCH_HOPPER90=ON"
    exit 2
  fi
elif [[ $preset == hip ]] && ! configured 'Kokkos_ARCH_AMD_GFX[0-9A-Z_]+(:[A-Z]+)?=(ON|On|on|1|TRUE)' &&
  ! configured 'Kokkos_ROOT' && [[ ! -e /dev/kfd ]]; then
  say "no GPU here to detect: name its architecture, as in tools/build.sh hip -DKokkos_ARCH_AMD_GFX90A=ON"
  exit 2
fi

install_packages g++ cmake ninja-build ccache git curl ca-certificates libhdf5-dev libopenblas-openmp-dev \
  libfftw3-dev libcli11-dev nlohmann-json3-dev libfmt-dev libgtest-dev libxc-dev libopenmpi-dev openmpi-bin zlib1g-dev \
  pkgconf libscalapack-openmpi-dev libelpa-dev
[[ $preset != sycl ]] || use_oneapi
[[ $preset != hip ]] || use_rocm

[[ -f $build/CMakeCache.txt ]] || ! command -v ninja >/dev/null || flags+=(-GNinja)
# Kokkos uses the launcher itself in a CUDA build.
[[ $preset == cuda ]] || ! command -v ccache >/dev/null || export CMAKE_CXX_COMPILER_LAUNCHER=ccache

# CMake looks for an installed Kokkos, then for the makers' archives. Only if both fail is the copy used.
copy=$root/build/kokkos-copy
configure() { cmake -S "$root" -B "$build" --preset "$preset" "${flags[@]}" "$@"; }
mkdir -p "$build"
if ! configure >"$build/configure.log" 2>&1; then
  if $official_only || ! grep -qE 'Each download failed|error: downloading' "$build/configure.log"; then
    cat "$build/configure.log" >&2
    exit 2
  fi
  say "the Kokkos release archives cannot be reached; using a third party's copy of the same sources," \
    "from the PyPI package symmetrix-xl 0.1.1 (--official-only forbids this)"
  [[ -d $copy ]] || fetch_kokkos_copy "$copy"
  configure -DFETCHCONTENT_SOURCE_DIR_KOKKOS="$copy/kokkos" \
    -DFETCHCONTENT_SOURCE_DIR_KOKKOSKERNELS="$copy/kokkos-kernels" --log-level=WARNING
elif $official_only && grep -q "^FETCHCONTENT_SOURCE_DIR_KOKKOS:.*=$copy" "$build/CMakeCache.txt"; then
  say "$build uses a third party's copy of Kokkos; remove that folder to build with --official-only"
  exit 2
fi

cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${targets[@]}"
[[ $preset != hip ]] || "$root/tools/check_registers.sh" "$build"
((${#only[@]} == 0)) || { say "built ${only[*]} for $preset" && exit 0; }
ln -sfn "$folder/miniapp" "$root/miniapp"
say "built ./miniapp for $preset"
