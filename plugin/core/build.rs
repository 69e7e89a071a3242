//! Fingerprints this crate and its pinned compilers, so that changing either changes every cache key.

use std::{error::Error, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = blake3::Hasher::new();
    for root in ["Cargo.toml", "src"] {
        println!("cargo::rerun-if-changed={root}");
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(blake3::hash(&fs::read(entry.path())?).as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=KILN_FINGERPRINT={}", hasher.finalize());
    println!("cargo::rustc-env=KILN_PLATFORM={}", std::env::var("TARGET")?);
    Ok(())
}
