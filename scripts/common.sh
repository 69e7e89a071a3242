# What the other scripts share. It is sourced, and leaves the shell in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

have() { command -v "$1" >/dev/null; }

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# Fails where there is no apt, or no way to become root.
apt_install() {
    local root=()
    have apt-get || return 1
    if [ "$(id -u)" != 0 ]; then
        have sudo || return 1
        root=(sudo)
    fi
    echo "Installing $*" >&2
    local install=("${root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "$@")
    # A fresh machine has no package lists, and an old one has stale ones.
    "${install[@]}" >/dev/null 2>&1 || { "${root[@]}" apt-get update -qq && "${install[@]}" >/dev/null; }
}

# need PROGRAM PACKAGE
need() {
    have "$1" || apt_install "$2" || fail "$1 is missing. On Debian it is in the package $2"
}

# need_library FILE PACKAGE. Only Linux loads these.
need_library() {
    [ "$(uname)" = Linux ] || return 0
    [[ "$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)" == *"$1"* ]] || apt_install "$2" ||
        fail "$1 is missing. On Debian it is in the package $2"
}

need_toolchain() {
    have cargo || fail "cargo is missing. Install Rust 1.95 or later"
    have "${CXX:-c++}" || need g++ g++
}

need_vulkan() {
    [ "$(uname)" = Linux ] || return 0
    need_library libvulkan.so.1 libvulkan1
    [ -z "${VK_ICD_FILENAMES:-}${VK_DRIVER_FILES:-}" ] || return 0
    # A driver's manifest is no use without its GPU, except for lavapipe's.
    local wanted='lvp_*'
    if compgen -G '/dev/dri/renderD*' >/dev/null; then wanted='*'; fi
    compgen -G "/usr/share/vulkan/icd.d/$wanted.json" >/dev/null ||
        compgen -G "/etc/vulkan/icd.d/$wanted.json" >/dev/null ||
        apt_install mesa-vulkan-drivers ||
        fail "there is no Vulkan driver. Install your GPU's, or Mesa's lavapipe (mesa-vulkan-drivers)"
}

# conda_package NAME... Installs them under target/tools, unless they are there, and prints where.
conda_package() {
    local prefix="$PWD/target/tools/$1"
    if [ ! -d "$prefix/conda-meta" ]; then
        have micromamba || fail "micromamba is missing. It is needed for conda-forge's $1"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >&2 ||
            { rm -rf "$prefix"; fail "cannot install conda-forge's $1"; }
    fi
    echo "$prefix"
}

# Prints the manifest of a lavapipe that has binding arrays. Debian's has none.
bindless_driver() {
    local prefix
    prefix="$(conda_package mesa-lavapipe)" || exit
    compgen -G "$prefix/share/vulkan/icd.d/lvp_icd*.json" | head -n 1
}

need_x11() {
    need_library libX11.so.6 libx11-6
    need_library libX11-xcb.so.1 libx11-xcb1
    need_library libXcursor.so.1 libxcursor1
    need_library libXi.so.6 libxi6
    need_library libxkbcommon-x11.so.0 libxkbcommon-x11-0
}

# Installs what the tests need, and puts the external compilers on the path.
need_test_tools() {
    need_toolchain
    need_vulkan
    need spirv-val spirv-tools
    need "${CHROMIUM:-chromium}" chromium
    scripts/install-compilers || echo "The tests of the external compilers will fail." >&2
    export PATH="$PWD/target/tools/bin:$PATH"
}

# cargo_0_20 SUBCOMMAND ARGUMENT... Runs cargo in the workspace for Bevy 0.20.
#
# Bevy 0.20 asks for Rust 1.97.1, and builds with 1.95. The two workspaces share their builds of the
# dependencies that they have in common, but not their programs, which have the same names.
cargo_0_20() {
    local target="${CARGO_TARGET_DIR:-$PWD/target}"
    CARGO_BUILD_BUILD_DIR="$target" CARGO_TARGET_DIR="$target/bevy_0_20" \
        cargo "$1" --manifest-path bevy_0_20/Cargo.toml --ignore-rust-version "${@:2}"
}
