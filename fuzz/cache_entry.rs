//! A cache entry whose checksum is right and whose contents are not.
#![no_main]

mod patch;

use std::sync::LazyLock;

use shader_kiln::{
    Compiler, Folder, Request,
    unstable::{decode_entry, encode_entry},
};

static SAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let files = Folder::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../plugin/core/tests/stored/version_1/assets"
    ));
    encode_entry(Ok(&Compiler::default()
        .compile(&Request::new("sky.wgsl"), &files)
        .result
        .unwrap()))
});

libfuzzer_sys::fuzz_target!(|changes: &[u8]| {
    for entry in [patch::patched(&SAMPLE, changes), changes.to_vec()] {
        match decode_entry(entry) {
            Some(Ok(module)) => patch::use_module(&module),
            Some(Err(errors)) => errors.iter().for_each(|error| drop(error.to_string())),
            None => {}
        }
    }
});
