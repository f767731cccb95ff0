#!/usr/bin/env bash
# Fails if a kernel in a HIP build spills vector registers or has too much local memory. Takes the build's folder.
set -euo pipefail

build=$1
compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$build/CMakeCache.txt")
llvm=$(dirname "$("$compiler" -print-prog-name=clang-offload-bundler)")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Prints the notes of the device code in an object file, which give each kernel's resources.
notes_of() {
  objcopy --output-target binary --only-section .hip_fatbin "$1" "$work/bundle"
  [[ -s $work/bundle ]] || return 0
  local bundle=(--type=o --input="$work/bundle") target
  target=$("$llvm/clang-offload-bundler" --list "${bundle[@]}" | grep amdgcn)
  "$llvm/clang-offload-bundler" --unbundle "${bundle[@]}" --targets="$target" --output="$work/device"
  "$llvm/llvm-readobj" --notes "$work/device"
}

find "$build/src/kernels" "$build/src/dft" -name '*.o' | while read -r object; do notes_of "$object"; done |
  awk -v most_local_bytes=65536 '
    $1 == ".group_segment_fixed_size:" { local_bytes = $2 }
    $1 == ".name:" { name = $2 }
    $1 == ".vgpr_spill_count:" {
      ++kernels
      if ($2 > 0 || local_bytes > most_local_bytes) {
        ++faults
        print "spills " $2 " vector registers, with " local_bytes " bytes of local memory: " name
      }
    }
    END {
      print "miniapp: " faults + 0 " of " kernels + 0 " kernels spill or have too much local memory"
      exit faults > 0 || kernels == 0
    }' | c++filt >&2
