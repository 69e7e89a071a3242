//! The game as a program, with a command line and a disk.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use bevy_shader_kiln::ShaderPacksPlugin;

/// The repository's asset folder.
pub const ASSETS: &str = if cfg!(bevy_0_20) {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets")
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../assets")
};

pub fn arguments() -> Vec<OsString> {
    env::args_os().collect()
}

/// The path to give Bevy for an asset folder, if there is such a folder.
pub fn asset_folder(path: &Path) -> Option<PathBuf> {
    path::absolute(path).ok().filter(|folder| folder.is_dir())
}

pub fn add_pack(packs: ShaderPacksPlugin, path: PathBuf) -> ShaderPacksPlugin {
    packs.with_file(path)
}

/// A program that watches the file sees a whole picture or the one before.
pub fn save_screenshot(path: &Path, png: &[u8], counters: &str) -> io::Result<()> {
    let folder = path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(png)?;
    file.persist(path)?;
    println!("{counters}");
    Ok(())
}

pub fn print_error(text: &str) {
    eprintln!("{text}");
}
