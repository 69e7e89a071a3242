//! The game in a browser. The page has an object named `host`, as `web/index.html` shows.

use std::{
    io, iter,
    path::{Path, PathBuf},
};

use bevy_shader_kiln::ShaderPacksPlugin;
use wasm_bindgen::prelude::wasm_bindgen;

/// The asset folder's address, relative to the page.
pub const ASSETS: &str = "assets";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = host, js_name = flags)]
    fn flags() -> Vec<String>;

    #[wasm_bindgen(js_namespace = host, js_name = saveScreenshot)]
    fn hand_over_screenshot(name: &str, png: &[u8], counters: &str);

    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub fn print_error(text: &str);
}

pub fn arguments() -> Vec<String> {
    iter::once(env!("CARGO_BIN_NAME").to_owned()).chain(flags()).collect()
}

/// Only a request can tell whether the host has the folder.
pub fn asset_folder(path: &Path) -> Option<PathBuf> {
    Some(path.to_owned())
}

/// Here a pack's path is under the asset folder.
pub fn add_pack(packs: ShaderPacksPlugin, path: PathBuf) -> ShaderPacksPlugin {
    packs.with_asset(path)
}

pub fn save_screenshot(path: &Path, png: &[u8], counters: &str) -> io::Result<()> {
    hand_over_screenshot(&path.to_string_lossy(), png, counters);
    Ok(())
}
