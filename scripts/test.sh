#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to cmake, as in
# scripts/test.sh -DGEMMBENCH_SANITIZE=address,undefined. GEMMBENCH_BUILD names another build folder.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${GEMMBENCH_BUILD:-$root/build}

"$root/scripts/install-deps.sh" build mpi ucx test
cmake -S "$root" -B "$build" -DGEMMBENCH_TESTS=ON -DCMAKE_RULE_MESSAGES=OFF \
    -DCMAKE_TARGET_MESSAGES=OFF "$@"
cmake --build "$build" --parallel "$(nproc)"
cd "$build"
# Many tests wait rather than compute, so one more runs at a time than there are cores.
ctest --output-on-failure --no-tests=error --parallel "$(($(nproc) + 1))"
