# shellcheck shell=bash disable=SC2034
# Libraries for Windows and macOS, kept in GHOST_FOREIGN. Those that nobody packages are built from Debian's sources.
# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

foreign=${GHOST_FOREIGN:-${XDG_CACHE_HOME:-$HOME/.cache}/ghost/foreign}

# An apt with lists of its own, so that this system needs no deb-src line and no root.
source_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$foreign/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$foreign/apt/lists" -o Dir::Cache="$foreign/apt" "$@"
}

# unpack_source PACKAGE: leaves Debian's source, patched, in $foreign/sources/PACKAGE.
unpack_source() {
    [[ ! -d $foreign/sources/$1 ]] || return 0
    mkdir -p "$foreign/apt/lists/partial" "$foreign/sources"
    if [[ ! -s $foreign/apt/sources.list ]]; then
        # shellcheck disable=SC2016
        apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' |
            sort -u >"$foreign/apt/sources.list"
        [[ -s $foreign/apt/sources.list ]] || die "apt knows no Debian mirror; run apt-get update"
    fi
    compgen -G "$foreign/apt/lists/*Sources*" >/dev/null || quietly source_apt update
    (cd "$foreign/sources" && quietly source_apt source --download-only "$1" && quietly dpkg-source -x "$1"_*.dsc "$1") ||
        die "could not get Debian's source of $1"
}

# Its presence also says that the library is whole.
keep_licence() {
    install -D -m 644 "$foreign/sources/$2/debian/copyright" "$1/licences/$2"
}

# cmake_library PREFIX PACKAGE FOLDER CMAKE-OPTION...
cmake_library() {
    local prefix=$1 package=$2 folder=$3 build=$1/build/$2
    shift 3
    [[ ! -e $prefix/licences/$package ]] || return 0
    say "Building $package for ${prefix##*/}"
    unpack_source "$package"
    quietly cmake -S "$foreign/sources/$package/$folder" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib "$@"
    quietly cmake --build "$build" --parallel "$jobs" --target install
    keep_licence "$prefix" "$package"
}

jansson_options=(-DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON)
windows_prefix=$foreign/windows
windows_toolchain=(--toolchain "$source_dir/cmake/toolchains/mingw.cmake" -DGHOST_MINGW_PREFIX="$windows_prefix")
foreign_parts=(-DGHOST_BUILD_DISSECTOR=OFF -DGHOST_BUILD_BENCH=OFF)

windows_sodium() {
    local build=$windows_prefix/build/libsodium
    [[ ! -e $windows_prefix/licences/libsodium ]] || return 0
    say "Building libsodium for windows"
    unpack_source libsodium
    mkdir -p "$build"
    quietly autoreconf --install "$foreign/sources/libsodium"
    (cd "$build" && quietly "$foreign/sources/libsodium/configure" --host=x86_64-w64-mingw32 \
        --prefix="$windows_prefix" --disable-shared --disable-dependency-tracking --disable-ssp)
    quietly make -C "$build" -j "$jobs" install
    keep_licence "$windows_prefix" libsodium
}

# windows_decompressor PACKAGE MAKE-ARGUMENT...
windows_decompressor() {
    local package=$1
    shift
    [[ ! -e $windows_prefix/licences/$package ]] || return 0
    say "Building $package for windows"
    unpack_source "$package"
    quietly make -C "$foreign/sources/$package/lib" -j "$jobs" CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar \
        CFLAGS=-O2 PREFIX="$windows_prefix" "$@"
    keep_licence "$windows_prefix" "$package"
}

# pack_for_windows DIRECTORY: leaves the zip in that configured build.
pack_for_windows() {
    cmake --build "$1" --parallel "$jobs" --target ghost ghost_static ghost_program ghost-conform ghost_lua ||
        return
    rm -f "$1"/ghost-*.zip
    (cd "$1" && quietly cpack)
}

prepare_windows_libraries() {
    need_packages foreign windows
    cmake_library "$windows_prefix" jansson . "${windows_toolchain[@]}" "${jansson_options[@]}"
    windows_sodium
    windows_decompressor lz4 BUILD_SHARED=no install
    windows_decompressor libzstd ZSTD_LIB_COMPRESSION=0 ZSTD_LIB_DICTBUILDER=0 ZSTD_LEGACY_SUPPORT=0 ZSTD_NO_ASM=1 \
        install-static install-pc install-includes
    install -m 644 /usr/share/doc/libz-mingw-w64-dev/copyright "$windows_prefix/licences/zlib"
    install -m 644 /usr/share/doc/mingw-w64-common/copyright "$windows_prefix/licences/mingw-w64"
}
