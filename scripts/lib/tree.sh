# shellcheck shell=bash
# Debian trees for the try-* scripts.

# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

trees=$(realpath -m "${GHOST_TREES:-${XDG_CACHE_HOME:-$HOME/.cache}/ghost/trees}")
# Every checkout appears as /src in a tree, so each gets a build folder of its own there.
# shellcheck disable=SC2034
tree_build=/build/$(cksum <<<"$source_dir" | cut -d ' ' -f 1)

need_tree_tools() {
    ((EUID == 0)) || die "making and entering a Debian tree needs root"
    need_packages trees
    mkdir -p "$trees"
}

debian_mirror() {
    # shellcheck disable=SC2016
    local mirror=${GHOST_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
    [[ -n $mirror ]] || die "apt knows no Debian mirror; run apt-get update, or set GHOST_MIRROR"
    echo "$mirror"
}

# bootstrap_tree SUITE TREE: a minimal system that reaches the mirror the way this one does.
bootstrap_tree() {
    local suite=$1 tree=$2 mirror
    mirror=$(debian_mirror)
    say "Making a Debian $suite tree in $tree"
    remove_tree "$tree"
    quietly unshare --mount --propagation private debootstrap --variant=minbase "$suite" "$tree" "$mirror" ||
        die "debootstrap could not make $tree"
    apt-config dump | { grep -E '^Acquire::(https?::Proxy|Check-Date|Check-Valid-Until|Languages )' || true; } \
        >"$tree/etc/apt/apt.conf.d/90host"
    echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/unsafe-io"
    rm -f "$tree"/var/cache/apt/archives/*.deb
}

remove_tree() {
    [[ $1 == "$trees"/?* ]] || die "$1 is not inside $trees"
    rm -rf --one-file-system "$1"
}

# in_tree TREE COMMAND...: runs the command with TREE as its root, and the checkout read-only at /src.
in_tree() {
    unshare --mount --propagation private --pid --fork --kill-child \
        "$source_dir/scripts/lib/enter-tree" "$source_dir" "$@"
}

# tree_apt TREE ARGUMENT...
tree_apt() {
    local tree=$1
    shift
    quietly in_tree "$tree" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends "$@" ||
        die "apt-get $1 failed in $tree"
}

# tree_packages TREE LIST...: installs the lists, unless the tree has them from an earlier run.
tree_packages() {
    local tree=$1 packages
    shift
    mapfile -t packages < <(package_names "$@")
    [[ $(cat "$tree/.packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
    say "Installing in $tree: ${packages[*]}"
    tree_apt "$tree" update
    tree_apt "$tree" install "${packages[@]}"
    tree_apt "$tree" clean
    echo "${packages[*]}" >"$tree/.packages"
}
