#!/usr/bin/env bash
# Installs what is missing, builds, and runs gemmbench with the given arguments.
# Only gemmbench writes to standard output. A failed build is exit 4: nothing was measured.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${GEMMBENCH_BUILD:-$root/build}

say() { echo "gemmbench: $*" >&2; }

has_nvcc() {
    PATH=$PATH:${CUDA_HOME-}/bin:${CUDA_PATH-}/bin:/usr/local/cuda/bin command -v nvcc >/dev/null
}

# Looks for an NVIDIA display controller on the PCI bus, so it works without a driver.
has_gpu() {
    grep -qs '^pci:v000010DE.*bc03sc' /sys/bus/pci/devices/*/modalias
}

groups=(build)
if has_nvcc; then groups+=(cuda); fi
case ${1:-} in
shard) groups+=(mpi) ;;
serve | remote) groups+=(ucx) ;;
esac

# Packages are installed once for each set of groups, so that nobody is asked for a password twice.
stamp=$build/ready-$(IFS=- && echo "${groups[*]}")

# The build goes ahead without packages, since a cluster's modules may provide the same.
prepare() {
    "$root/scripts/install-deps.sh" "${groups[@]}" || true
    command -v cmake >/dev/null || exit 4
    if has_gpu && ! has_nvcc; then
        say "there is an NVIDIA GPU but no CUDA Toolkit, so this build will measure the CPU only." \
            "Install the toolkit (12 or later) or set CUDA_HOME, and run this again;" \
            "docs/installing.md has the ways"
    fi
    say "building in $build"
}

quietly() {
    local log
    log=$("$@" 2>&1 </dev/null) && return
    echo "$log" >&2
    say "the build failed"
    exit 4
}

mkdir -p "$build" || { say "set GEMMBENCH_BUILD to a folder that you can write"; exit 4; }
{
    # The tasks of one srun all start here at once. Some shared file systems have no locks.
    flock 9 2>/dev/null || true
    if [[ ! $stamp -nt $root/scripts/install-deps.sh || ! -x $build/gemmbench ]]; then
        prepare
        quietly cmake -S "$root" -B "$build"
    elif [[ ${groups[*]} =~ mpi|ucx ]]; then
        quietly cmake "$build" # someone may have installed it since
    fi
    quietly cmake --build "$build" --target gemmbench --parallel "$(nproc)"
    touch "$stamp"
} 9>>"$build/run.lock" || { say "set GEMMBENCH_BUILD to a folder that you can write"; exit 4; }
exec "$build/gemmbench" "$@"
