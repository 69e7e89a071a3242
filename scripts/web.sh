# What the scripts that build for other platforms share. It is sourced after common.sh.

WASM=wasm32-unknown-unknown

# Prints the path of the wasm-bindgen that fits Cargo.lock, which it first builds if it must.
wasm_bindgen() {
    local version root
    version="$(cargo pkgid wasm-bindgen)" || exit
    root="$PWD/target/tools/wasm-bindgen-${version##*@}"
    if [ ! -x "$root/bin/wasm-bindgen" ]; then
        # More optimisation would take longer than it saves.
        CARGO_PROFILE_RELEASE_OPT_LEVEL=1 cargo install --quiet --root "$root" \
            "wasm-bindgen-cli@${version##*@}" --bin wasm-bindgen >&2 || exit
    fi
    echo "$root/bin/wasm-bindgen"
}

# build_for_web FOLDER PACKAGE PROFILE SITE CARGO_FLAG... Builds the game in a folder, and leaves its
# wasm file and its JavaScript in the folder SITE.
build_for_web() {
    local bindgen built="${CARGO_TARGET_DIR:-target}/cross/$WASM/${3/#dev/debug}/$2.wasm"
    bindgen="$(wasm_bindgen)"
    with_std $WASM cargo build --target $WASM --manifest-path "$1/Cargo.toml" --profile "$3" "${@:5}"
    # This step is slow for a debug build, so it runs only if the site was made from other bytes.
    if [ "$(cat "$4/.made-from" 2>/dev/null)" != "$(cksum <"$built")" ]; then
        "$bindgen" --target web --no-typescript --remove-name-section --out-dir "$4" "$built"
        cksum <"$built" >"$4/.made-from"
    fi
}

# api_feature API. Prints the cargo feature that makes a game draw with webgl2 or webgpu.
api_feature() {
    case "$1" in
    webgl2) ;;
    webgpu) echo webgpu ;;
    *) fail "$1 is neither webgl2 nor webgpu" ;;
    esac
}

# with_std TARGET COMMAND... Runs a command with a Rust that has the standard library of a target.
#
# A standard library fits only the compiler that built it, so conda-forge's comes with its own, and
# with a folder of its own for what that builds.
with_std() (
    export CARGO_TARGET_DIR
    CARGO_TARGET_DIR="$(realpath -m "${CARGO_TARGET_DIR:-target}")/cross"
    if [ ! -d "$(rustc --print target-libdir --target "$1")" ]; then
        PATH="$(conda_package "rust-std-$1" 'rust>=1.95')/bin:$PATH"
    fi
    "${@:2}"
)
