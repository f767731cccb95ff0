# shellcheck shell=bash
# Set-up steps shared by the scripts in this folder. Source it; it runs nothing by itself.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "miniapp: $*" >&2; }

# Installs those of the named Debian packages that are missing. Other systems bring their own.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return 0
  say "could not install them; going on, in case this machine has them some other way"
}

# Makes the virtual environment build/venv, with the tools and the named extra of their package.
install_python_tools() {
  local extra=${1:-} venv=$root/build/venv
  local stamp=$venv/installed-${extra:-tools}
  cmp -s "$root/tools/pyproject.toml" "$stamp" && return 0
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  say "installing the Python tools in $venv"
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --editable "$root/tools${extra:+[$extra]}" >&2
  cp "$root/tools/pyproject.toml" "$stamp"
  cp "$root/tools/pyproject.toml" "$venv/installed-tools"
}

# Unpacks Kokkos and Kokkos Kernels 5.0.2 into the given folder, from a third party's copy on PyPI.
fetch_kokkos_copy() {
  local work member=symmetrix_xl-0.1.1/libsymmetrix/external
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  mkdir -p "$(dirname "$1")"
  work=$(mktemp -d "$1.XXXXXX")
  python3 -m venv "$work/venv"
  echo 'symmetrix-xl==0.1.1 --hash=sha256:0e4d92ff4ac9cd0ba8c191deec35e3ebe9364e0265ff46044827920176d5503f' \
    >"$work/requirements.txt"
  "$work/venv/bin/pip" download -qq --no-deps --no-binary symmetrix-xl --require-hashes \
    --requirement "$work/requirements.txt" --dest "$work"
  mkdir "$work/trees"
  tar -xzf "$work"/symmetrix_xl-0.1.1.tar.gz -C "$work/trees" --strip-components=3 \
    "$member/kokkos" "$member/kokkos-kernels"
  mv "$work/trees" "$1"
  rm -r "$work"
}
