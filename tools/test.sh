#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Takes the arguments of build.sh.
set -euo pipefail
source "$(dirname "$0")/setup.sh"

"$root/tools/build.sh" --tests "$@"
install_packages gromacs iproute2 # The tests compare the tools' topologies with grompp's, and make two hosts.
install_python_tools test
cd "$root"
ctest --test-dir "$(dirname "$(readlink miniapp)")" --output-on-failure --no-tests=error
build/venv/bin/pytest tests/python -ra
