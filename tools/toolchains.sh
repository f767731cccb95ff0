# shellcheck shell=bash disable=SC2154 # setup.sh sets root, and build.sh sets flags.
# The SYCL and HIP toolchains: the site's if it has them, else copies in build/. Source this after setup.sh.

# Makes an environment of conda-forge's packages in the given folder.
create_from_conda_forge() {
  local manager
  manager=$(command -v micromamba || command -v mamba || command -v conda) ||
    { say "fetching a toolchain needs micromamba, mamba or conda on PATH" && exit 2; }
  rm -rf "$1"
  "$manager" create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2
}

# Adds the flags for Intel's compiler and oneMKL.
use_oneapi() {
  if command -v icpx >/dev/null; then
    flags=(-DCMAKE_CXX_COMPILER=icpx "${flags[@]}")
    return
  fi
  local prefix=$root/build/oneapi
  if [[ ! -f $prefix/complete ]]; then
    say "icpx is not on PATH; fetching Intel's compiler, its CPU device and oneMKL into $prefix (4 GB)"
    create_from_conda_forge "$prefix" dpcpp_linux-64=2025.3.2 intel-opencl-rt=2025.3.2
    make_venv "$prefix/mkl"
    "$prefix/mkl/bin/pip" install --quiet --no-deps {onemkl-sycl-{blas,dft,lapack,include},mkl,mkl-include}==2025.3.1 >&2
    touch "$prefix/complete"
  fi
  # This copy has no OpenMP. With the older kind of search path, its libraries find theirs with no variable set.
  flags=(-DCMAKE_CXX_COMPILER="$prefix/bin/icpx" -DMKL_ROOT="$prefix/mkl" -DKokkos_ENABLE_OPENMP=OFF
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,--disable-new-dtags,-rpath,$prefix/lib" "${flags[@]}")
}

# Unpacks -dev packages of Debian unstable into a folder, with their libraries and all that those need. Nothing is installed.
unpack_from_debian_unstable() {
  local folder=$1 state=$1/apt mirror package libraries=()
  shift
  # shellcheck disable=SC2016 # apt expands these.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
  [[ $mirror ]] || { say "fetching ROCm needs Debian; install ROCm, and set ROCM_PATH" && exit 2; }
  mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$state/sources.list"
  local private=(-qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o Dir::State::Status=/dev/null
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- -o "APT::Sandbox::User=$(id -un)")
  apt-get "${private[@]}" update
  for package; do
    libraries+=("$(apt-cache "${private[@]:1}" depends "$package" | awk '$1 == "Depends:" { print $2; exit }')")
  done
  apt-get "${private[@]}" -o Debug::NoLocking=1 install --download-only --no-install-recommends "${libraries[@]}"
  (cd "$state" && apt-get "${private[@]}" download "$@")
  find "$state" -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I {} dpkg-deb --extract {} "$folder"
  rm -r "$state"
}

# Adds the flags for ROCm's compiler and libraries.
use_rocm() {
  local site=${ROCM_PATH:-/opt/rocm}
  if [[ -x $site/bin/hipcc ]]; then
    flags=(-DCMAKE_CXX_COMPILER="$site/bin/hipcc" -DROCM_PATH="$site" "${flags[@]}")
    return
  fi
  local prefix=$root/build/rocm
  install_packages clang-19 lld-19 clang-tools-19 llvm-19 libomp-19-dev libdrm-dev
  if [[ ! -f $prefix/complete ]]; then
    say "$site has no ROCm; fetching Debian's into $prefix (6 GB)"
    create_from_conda_forge "$prefix/device" rocm-device-libs=6.4.3
    unpack_from_debian_unstable "$prefix" lib{amdhip64,amd-comgr,hsa-runtime,rocfft,rocblas,rocsolver,rocm-smi}-dev
    mkdir -p "$prefix/usr/bin" # HIP's CMake package insists on this folder.
    touch "$prefix/complete"
  fi
  local paths="--rocm-path=$prefix/usr --rocm-device-lib-path=$prefix/device/lib/amdgcn/bitcode"
  # Those libraries need a newer C runtime than the system's, so the program starts with theirs.
  local loader=("$prefix"/usr/lib/*/ld-linux*.so*)
  local runtime="--dynamic-linker=${loader[0]},--disable-new-dtags,-rpath,${loader[0]%/*}"
  flags=(-DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_PREFIX_PATH="$prefix/usr" -DROCM_PATH="$prefix/usr"
    -DCMAKE_CXX_FLAGS="$paths -isystem $prefix/usr/include -D__HIP_PLATFORM_AMD__ -Wno-unused-command-line-argument"
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,--allow-shlib-undefined,$runtime" "${flags[@]}")
}
