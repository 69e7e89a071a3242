//! Lets one test serve both versions of Bevy.
//!
//! The tests write their WGSL for Bevy 0.19. On Bevy 0.20 each such file is stored as the WESL that
//! `migrate` makes of it. The command is given the new names, and its output is read with the old.

use std::{cell::RefCell, collections::BTreeMap};

use shader_kiln::migrate;

thread_local! {
    /// The asset path of each module that this test has written, by its `#define_import_path`.
    static MODULES: RefCell<BTreeMap<String, String>> = const { RefCell::new(BTreeMap::new()) };
}

/// A path, or any text with paths in it, as this version of Bevy needs it.
pub fn in_dialect(text: &str) -> String {
    if cfg!(bevy_0_20) { text.replace(".wgsl", ".wesl") } else { text.to_owned() }
}

/// The command's output with the names that the tests use.
pub fn as_written(output: String) -> String {
    if cfg!(bevy_0_20) { output.replace(".wesl", ".wgsl") } else { output }
}

fn asset_path(path: &str) -> &str {
    path.strip_prefix("assets/").unwrap_or(path)
}

/// Lets the files that are converted after this import a module by its name.
pub fn note_module(path: &str, bytes: &[u8]) {
    if cfg!(bevy_0_20)
        && path.ends_with(".wgsl")
        && let Some(name) = str::from_utf8(bytes).ok().and_then(migrate::import_path)
    {
        MODULES.with_borrow_mut(|modules| modules.insert(name, asset_path(path).to_owned()));
    }
}

/// What to store for a file.
pub fn contents(path: &str, bytes: &[u8]) -> Vec<u8> {
    note_module(path, bytes);
    match str::from_utf8(bytes) {
        Ok(text) if path.ends_with(".ron") => in_dialect(text).into_bytes(),
        Ok(text)
            if cfg!(bevy_0_20)
                && path.ends_with(".wgsl")
                && (text.contains('#') || text.contains("binding_array")) =>
        {
            MODULES.with_borrow(|modules| {
                migrate::to_wesl(asset_path(path), text, modules).text.into()
            })
        }
        _ => bytes.to_vec(),
    }
}
