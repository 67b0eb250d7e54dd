# shellcheck shell=bash
# Shared by the scripts: messages, packages and the build.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
jobs=${GHOST_JOBS:-$(getconf _NPROCESSORS_ONLN)}
# Debian keeps nft and debootstrap here, off an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 2
}

have() {
    command -v "$1" >/dev/null
}

# Prints the comment at the head of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# package_lines LIST...: the entries of lists in scripts/lib/packages/.
package_lines() {
    local list
    for list; do
        sed -E '/^[[:space:]]*(#|$)/d' "$source_dir/scripts/lib/packages/$list.txt"
    done
}

package_names() {
    package_lines "$@" | awk '!seen[$1]++ { print $1 }'
}

package_present() {
    local package=$1 kind=$2 name=$3
    case $kind in
    command) have "$name" ;;
    library) have pkg-config && pkg-config --exists "$name" ;;
    file) [[ -e $name ]] ;;
    *) ! have dpkg-query || [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ;;
    esac
}

missing_packages() {
    local package kind name
    package_lines "$@" | while read -r package kind name; do
        package_present "$package" "$kind" "$name" || echo "$package"
    done | awk '!seen[$0]++'
}

# need_packages LIST...: installs what is missing, or stops and names it.
need_packages() {
    local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
    read -ra missing <<<"$(missing_packages "$@" | tr '\n' ' ')"
    ((${#missing[@]})) || return 0
    have apt-get || die "there is no apt-get here; install what Debian calls: ${missing[*]}"
    if ((EUID != 0)); then
        have sudo || die "there is no sudo here; as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing with apt-get: ${missing[*]}"
    # One unreachable third-party source fails the update, though Debian's own lists arrived.
    "${apt[@]}" update || say "apt-get update failed; trying the package lists at hand"
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
        die "could not install: ${missing[*]}"
    hash -r
    read -ra missing <<<"$(missing_packages "$@" | tr '\n' ' ')"
    ((${#missing[@]} == 0)) || die "installed, but not found through PATH and pkg-config: ${missing[*]}"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# configure DIRECTORY [CMAKE-OPTION...]
configure() {
    local directory=$1 first_time=()
    shift
    if [[ ! -e $directory/CMakeCache.txt ]]; then
        first_time=(-G Ninja)
        # The python3 on PATH may be a version manager's shim, which fails for another user or HOME.
        [[ ! -x /usr/bin/python3 ]] || first_time+=(-DPython3_EXECUTABLE=/usr/bin/python3)
    fi
    quietly cmake -S "$source_dir" -B "$directory" "${first_time[@]}" "$@" || die "CMake could not configure $directory"
}

# build DIRECTORY [CMAKE-OPTION...]
build() {
    say "Building in $1"
    configure "$@"
    cmake --build "$1" --parallel "$jobs"
}
