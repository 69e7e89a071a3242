//! Fingerprints this crate and its pinned compilers, so that changing either changes every cache key.
//! The manifest names the version of Bevy, so no key is the same for two of those.

use std::{env, error::Error, fs, path::Path};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    // The package for Bevy 0.20 shares this script, and in a checkout it shares the sources too.
    if env::var("CARGO_PKG_NAME")?.ends_with("_0_20") {
        println!("cargo::rustc-cfg=bevy_0_20");
    }
    // These features are accepted on the web, so that one dependency line serves every platform.
    let is_web = env::var("CARGO_CFG_TARGET_ARCH")? == "wasm32";
    for feature in ["glslang", "external_compilers"] {
        println!("cargo::rustc-check-cfg=cfg(has_{feature})");
        if !is_web && env::var_os(format!("CARGO_FEATURE_{}", feature.to_uppercase())).is_some() {
            println!("cargo::rustc-cfg=has_{feature}");
        }
    }
    let sources = if Path::new("src").is_dir() { "src" } else { "../../plugin/core/src" };

    let mut hasher = blake3::Hasher::new();
    for root in ["Cargo.toml", sources] {
        println!("cargo::rerun-if-changed={root}");
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(blake3::hash(&fs::read(entry.path())?).as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=KILN_FINGERPRINT={}", hasher.finalize());
    println!("cargo::rustc-env=KILN_PLATFORM={}", env::var("TARGET")?);
    Ok(())
}
