#!/usr/bin/env bash
# Installs the missing packages of the named groups: build, cuda, mpi, ucx, package, test, lint,
# aarch64. It knows apt and dnf; elsewhere it lists what to install. With apt, the group test also
# puts promtool and prometheus-node-exporter in /usr/local/bin.
set -euo pipefail

# Each row gives a group, Debian's package and Fedora's, which is "-" if it has none or needs none.
packages='
build   gcc                   gcc
build   libc6-dev             glibc-devel
build   make                  make
build   cmake                 cmake
build   pkg-config            pkgconf-pkg-config
build   libhwloc-dev          hwloc-devel
build   libjansson-dev        jansson-devel
build   liburing-dev          liburing-devel
build   libcsv-dev            libcsv-devel
build   libmagic-dev          file-devel
build   libunistring-dev      libunistring-devel
build   zlib1g-dev            zlib-devel
build   libopenblas0-pthread  openblas-threads
cuda    g++                   gcc-c++
mpi     libopenmpi-dev        openmpi-devel
mpi     openmpi-bin           openmpi
ucx     libucx-dev            ucx-devel
package patchelf              patchelf
package dpkg-dev              -
test    patchelf              patchelf
test    g++                   gcc-c++
test    libcmocka-dev         libcmocka-devel
test    python3               python3
test    python3-jsonschema    python3-jsonschema
test    iproute2              iproute
lint    clang                 clang
lint    libclang-rt-dev       compiler-rt
lint    clang-format          clang-tools-extra
lint    clang-tidy            clang-tools-extra
lint    shellcheck            ShellCheck
lint    flake8                python3-flake8
lint    mypy                  python3-mypy
lint    python3-pip           python3-pip
lint    chromium              chromium
lint    groff-base            groff-base
lint    zsh                   zsh
lint    systemd               systemd
aarch64 gcc-aarch64-linux-gnu -
aarch64 libc6-dev-arm64-cross -
aarch64 qemu-user             -
'

say() { echo "gemmbench: $*" >&2; }
has() { command -v "$1" >/dev/null; }

if has apt-get && has dpkg-query; then
    manager=apt
    # shellcheck disable=SC2016 # dpkg-query expands these
    installed=$(dpkg-query -W -f '${db:Status-Abbrev} ${Package}, ${Provides}\n')
elif has dnf && has rpm; then
    manager=dnf
else
    manager=none
fi

# A package also counts as installed if another package provides it.
is_installed() {
    case $manager in
    apt) grep -qE "^.i .* ${1//+/[+]}( |,|$)" <<<"$installed" ;;
    dnf) rpm -q --whatprovides "$1" >/dev/null 2>&1 ;;
    *) false ;;
    esac
}

missing=() programs=()
for group in "$@"; do
    grep -q "^$group " <<<"$packages" || { say "no package group '$group'"; exit 2; }
    # A cluster's own MPI is the one to build against.
    if [[ $group == mpi ]] && has mpicc; then continue; fi
    if [[ $group == test && $manager == apt ]]; then
        for name in promtool prometheus-node-exporter; do
            has "$name" || programs+=("$name")
        done
    fi
    while read -r _ name fedora; do
        [[ $manager != dnf ]] || name=$fedora
        [[ $name == - || " ${missing[*]} " == *" $name "* ]] || is_installed "$name" ||
            missing+=("$name")
    done < <(grep "^$group " <<<"$packages")
done
wanted="${missing[*]}${programs[*]:+ ${programs[*]}}"
wanted=${wanted# }
[[ $wanted ]] || exit 0

if [[ $manager == none ]]; then
    say "no apt or dnf here; this needs your system's equivalents of Debian's $wanted"
    exit 0
fi
as_root=()
if ((EUID != 0)); then
    has sudo || { say "ask an administrator to install: $wanted"; exit 4; }
    as_root=(sudo)
fi

# RHEL and its derivatives keep some -devel packages in a repository that is off by default.
install_with_dnf() {
    local extra
    extra=$(dnf -q repolist --disabled |
        awk '$1 ~ /^(crb|powertools|codeready-builder-for-rhel-[0-9]+-[a-z0-9_]+-rpms)$/ { print $1 }')
    "${as_root[@]}" dnf install -y -q ${extra:+"--enablerepo=${extra%%$'\n'*}"} "${missing[@]}"
}

# Installing these packages would start servers that listen on the network, so only the program is
# taken from each. Debian 12 has promtool only in the package of the Prometheus server.
unpack_program() (
    folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT && cd "$folder" &&
        { apt-get download -qq "$1" ||
            { [[ $1 == promtool ]] && apt-get download -qq prometheus; }; } &&
        dpkg-deb -x ./*.deb . &&
        "${as_root[@]}" install "usr/bin/$1" /usr/local/bin/
)

install_with_apt() {
    # One unreachable source must not hide the packages of the others.
    "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying the lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120 \
        install -y -qq --no-install-recommends "${missing[@]}" || return
    for name in "${programs[@]}"; do
        unpack_program "$name" || return
    done
}

say "installing $wanted"
# A user whom sudo refuses is asked once, not for every command.
if ! log=$({ "${as_root[@]}" true && "install_with_$manager"; } 2>&1 </dev/null); then
    echo "$log" >&2
    say "could not install: $wanted"
    [[ $manager != dnf ]] || say "on RHEL and its derivatives, some of these need the EPEL repository"
    exit 4
fi
