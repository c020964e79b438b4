#!/usr/bin/env bash
# Installs what is missing, builds, and makes the .tar.gz and, on Debian or a derivative, the .deb.
# Arguments go to cmake. GEMMBENCH_BUILD names another build folder than build-package.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${GEMMBENCH_BUILD:-$root/build-package}

"$root/scripts/install-deps.sh" build mpi ucx package
cmake -S "$root" -B "$build" -DGEMMBENCH_TESTS=OFF -DCMAKE_RULE_MESSAGES=OFF "$@"
cmake --build "$build" --parallel "$(nproc)"
cd "$build"
umask 022
cpack
