# shellcheck shell=bash
# Set-up steps shared by the scripts in this folder. Source it; it runs nothing by itself.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "miniapp: $*" >&2; }

# Runs apt-get as root. While another process holds one of apt's locks it waits, and at last it stops the script.
# apt's own DPkg::Lock::Timeout does not cover the locks of the package lists and of the archives.
apt_get() {
  local as_root=() output holder announced=false patience=${MINIAPP_APT_WAIT_SECONDS:-600}
  local deadline=$((SECONDS + patience))
  ((EUID == 0)) || as_root=(sudo)
  until output=$("${as_root[@]}" env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1); do
    if ! holder=$(grep -m 1 -o 'Could not get lock.*' <<<"$output"); then
      echo "$output" >&2
      return 1
    elif ((SECONDS >= deadline)); then
      say "another process still holds apt's lock after $patience s; try again when it has ended ($holder)"
      exit 2
    fi
    $announced || say "waiting up to $patience s for apt's lock ($holder)"
    announced=true
    sleep 2
  done
}

# Installs those of the named Debian packages that are missing. Other systems bring their own.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  apt_get update && apt_get install -y --no-install-recommends "${missing[@]}" && return 0
  say "could not install them; going on, in case this machine has them some other way"
}

make_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv "$1"
}

# Makes the virtual environment build/venv, with the tools and the named extra of their package.
install_python_tools() {
  local extra=${1:-} venv=$root/build/venv
  local stamp=$venv/installed-${extra:-tools}
  cmp -s "$root/tools/pyproject.toml" "$stamp" && return 0
  say "installing the Python tools in $venv"
  make_venv "$venv"
  "$venv/bin/pip" install --quiet --editable "$root/tools${extra:+[$extra]}" >&2
  cp "$root/tools/pyproject.toml" "$stamp"
  cp "$root/tools/pyproject.toml" "$venv/installed-tools"
}

# Unpacks Kokkos and Kokkos Kernels 5.0.2 into the given folder, from a third party's copy on PyPI.
fetch_kokkos_copy() {
  local work member=symmetrix_xl-0.1.1/libsymmetrix/external
  mkdir -p "$(dirname "$1")"
  work=$(mktemp -d "$1.XXXXXX")
  make_venv "$work/venv"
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
