#!/usr/bin/env bash
# Formatting, lint and types. clang-tidy reads the OpenMP build, which `tools/build.sh openmp --tests` makes.
set -euo pipefail
source "$(dirname "$0")/setup.sh"

install_packages clang-format-19 clang-tidy-19 libomp-19-dev shellcheck
install_python_tools lint
cd "$root"
sources() { git ls-files --cached --others --exclude-standard -- "$@"; }

sources '*.sh' .ci/run tools/miniapp-tools | xargs shellcheck --external-sources --source-path=tools
build/venv/bin/ruff format --check tools tests packaging/reframe
build/venv/bin/ruff check tools tests packaging/reframe
build/venv/bin/mypy --config-file tools/pyproject.toml tools/miniapp_tools tools/peers
build/venv/bin/mypy --config-file tools/pyproject.toml --allow-subclassing-any --allow-untyped-decorators packaging/reframe
sources '*.cpp' '*.hpp' | xargs clang-format-19 --dry-run --Werror

# Files that only a GPU build compiles get nvcc's warnings, as errors, instead.
sources '*.cpp' | grep -Fxf <(sed -n "s|^ *\"file\": \"$root/\([^\"]*\)\".*|\1|p" build/openmp/compile_commands.json) |
  xargs -n 1 -P "$(nproc)" clang-tidy-19 -p build/openmp --quiet --extra-arg=-Wno-error
