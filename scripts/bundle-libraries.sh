#!/usr/bin/env bash
# Usage: scripts/bundle-libraries.sh TREE [SONAME...]
# Lets TREE/bin/gemmbench run on a machine that has only glibc and libgcc: copies the libraries that
# it links, OpenBLAS and any SONAME into TREE with their licences, and points the binary at them.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
export LC_ALL=C

say() { echo "bundle-libraries: $*" >&2; }
has() { command -v "$1" >/dev/null; }

[[ -x ${1-}/bin/gemmbench && ${1-} ]] || { say "usage: $0 TREE [SONAME...]"; exit 2; }
has patchelf || { say "patchelf is not installed"; exit 4; }
binary=$1/bin/gemmbench
libraries=$1/lib/gemmbench/bundled
licences=$1/share/doc/gemmbench/licences
shift
declare -A paths # by soname

# Adds the libraries that a file links to. The C and C++ runtimes are left out, because the GPU's
# driver and MPI, which are loaded later, need the machine's own.
add_needs_of() {
    local name path needs
    needs=$(ldd "$1")
    while read -r name _ path; do
        case $name in
        libc.so* | libm.so* | libdl.so* | libpthread.so* | librt.so* | libgcc_s.* | libstdc++.*) ;;
        *)
            [[ $path != "not found" ]] || { say "$1 needs $name, which is not found"; exit 4; }
            paths[$name]=${path% (*}
            ;;
        esac
    done < <(grep ' => ' <<<"$needs")
}

# Adds a library that is opened at run time, using the first of these sonames that is installed.
add_opened() {
    local name path
    for name; do
        path=$(ldconfig -p | awk -v name="$name" '$1 == name && !seen++ { print $NF }')
        if [[ $path ]]; then
            paths[$name]=$path
            add_needs_of "$path"
            return
        fi
    done
    say "${*: -1} is not installed, so the tree goes without it"
}

# copy_licence LIBRARY FOLDER: copies the library's licence into the folder, and prints the source
# package that the library was built from.
copy_licence() {
    local package file
    # dpkg may know a file under /lib that has since moved to /usr/lib.
    if has dpkg-query && package=$(dpkg-query -S "$1" 2>/dev/null || dpkg-query -S "${1#/usr}"); then
        package=${package%%: *}
        file=/usr/share/doc/${package%:*}/copyright
        cp "$file" "$2/" || return
        { grep -o '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$file" || true; } |
            sort -u | while read -r file; do [[ ! -f $file ]] || cp "$file" "$2/"; done
        # shellcheck disable=SC2016 # dpkg-query expands these
        dpkg-query -W -f '${source:Package} ${source:Version}' "$package"
    else
        has rpm && rpm -qfL "$1" | xargs -d '\n' cp -t "$2" && rpm -qf --qf '%{SOURCERPM}' "$1"
    fi
}

# Prints the newest symbol version that any of the files asks of glibc.
glibc_floor() {
    objdump -p "$@" | grep -o 'GLIBC_2[0-9.]*' | cut -d_ -f2 | sort -V | tail -n 1
}

patchelf --print-rpath "$binary" | grep -q gemmbench/bundled &&
    { say "$binary has its libraries already; install it again first"; exit 2; }
add_needs_of "$binary"
add_opened libopenblasp.so.0 libopenblas.so.0
for name; do add_opened "$name"; done

umask 022
mkdir -p "$libraries" "$licences"
{
    # shellcheck disable=SC1091 # the machine's own file
    echo "lib/gemmbench/bundled holds unchanged copies from $(. /etc/os-release && echo "$PRETTY_NAME")."
    printf 'That distribution has their source, under the names below.\n\n'
    for name in $(printf '%s\n' "${!paths[@]}" | sort); do
        install -m 644 "${paths[$name]}" "$libraries/$name"
        mkdir -p "$licences/$name"
        if ! origin=$(copy_licence "$(realpath "${paths[$name]}")" "$licences/$name"); then
            say "found no licence for $name: add it to $licences/$name before you pass this on"
            origin="(no licence was found)"
        fi
        printf '%-22s %s\n' "$name" "$origin"
    done
    printf '\nThis tree needs glibc %s or later.\n' "$(glibc_floor "$binary" "$libraries"/*)"
} >"$licences/README"

# An RPATH, unlike a RUNPATH, also applies to the libraries' own dependencies, so the libraries need
# not be patched.
# shellcheck disable=SC2016 # the loader expands it
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/gemmbench/bundled' "$binary"
tail -n 1 "$licences/README"
