#!/usr/bin/env bash
# Cross-builds for aarch64 on Debian or a derivative whose archive has arm64, and runs the CPU tests
# under qemu-user. Arguments go to ctest, as in scripts/test-aarch64.sh -R native.
# GEMMBENCH_BUILD names another build folder than build-aarch64.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m -- "${GEMMBENCH_BUILD:-$root/build-aarch64}")
sysroot=$build/sysroot

# Runs apt with a state of its own, so that the machine's packages and architectures do not change.
arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=root" \
        -o "Dir::State=$build/apt" -o "Dir::State::status=$build/apt/status" \
        -o "Dir::Cache=$build/apt" "$@"
}

make_sysroot() {
    local package link
    rm -rf "$sysroot" "$sysroot.part"
    mkdir -p "$build"/apt/{lists,archives}/partial "$sysroot.part"
    : >"$build/apt/status"
    arm_apt update || echo "test-aarch64: apt-get update failed; trying the lists at hand" >&2
    arm_apt install -y --download-only --no-install-recommends libc6-dev libhwloc-dev \
        libjansson-dev liburing-dev libcsv-dev libmagic-dev libunistring-dev libcmocka-dev \
        zlib1g-dev libopenblas0-pthread
    for package in "$build"/apt/archives/*.deb; do
        dpkg-deb -x "$package" "$sysroot.part"
    done
    # An absolute link would lead out of the tree.
    while IFS= read -rd '' link; do
        ln -sfnr "$sysroot.part$(readlink "$link")" "$link"
    done < <(find "$sysroot.part" -lname '/*' -print0)
    [[ -e $sysroot.part/lib ]] || ln -s usr/lib "$sysroot.part/lib"
    # Debian makes this link when it installs the package.
    ln -s openblas-pthread/libopenblas.so.0 "$sysroot.part/usr/lib/aarch64-linux-gnu/"
    mv "$sysroot.part" "$sysroot"
}

"$root/scripts/install-deps.sh" build test aarch64
# The list of packages is in this script, so a tree that is older than it is made again.
[[ $sysroot -nt ${BASH_SOURCE[0]} ]] || make_sysroot
cmake -S "$root" -B "$build" -DCMAKE_TOOLCHAIN_FILE="$root/cmake/toolchains/aarch64.cmake" \
    -DCMAKE_SYSROOT="$sysroot" -DGEMMBENCH_WERROR=ON -DGEMMBENCH_CUDA=OFF -DGEMMBENCH_MPI=OFF \
    -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF
cmake --build "$build" --parallel "$(nproc)"
cd "$build"
ctest --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
