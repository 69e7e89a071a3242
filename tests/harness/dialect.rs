//! Lets one test serve both versions of Bevy.
//!
//! The tests write their WGSL for Bevy 0.19. On Bevy 0.20 a project stores each such file as the WESL
//! that `shader-kiln migrate` makes of it, and a game is asked for it under that name.

use std::collections::BTreeMap;

use bevy::shader::Shader;
#[cfg(bevy_0_20)]
use shader_kiln::migrate;

/// The asset path of each module that has a `#define_import_path`, by that name.
pub(super) type Modules = BTreeMap<String, String>;

/// A path, or any text with paths in it, as this version of Bevy needs it.
pub fn in_dialect(text: &str) -> String {
    if cfg!(bevy_0_20) {
        text.replace(".wgsl", ".wesl").replace(".WGSL", ".WESL")
    } else {
        text.to_owned()
    }
}

/// A shader that is made in code, from WGSL for Bevy 0.19.
pub(super) fn shader(text: &str, path: &str, modules: &mut Modules) -> Shader {
    let text = String::from_utf8(contents("in_code.wgsl", text.as_bytes(), modules)).unwrap();
    #[cfg(not(bevy_0_20))]
    return Shader::from_wgsl(text, path);
    #[cfg(bevy_0_20)]
    Shader::from_wesl(text, in_dialect(path))
}

/// What to store for a file that is written for Bevy 0.19. A module must come before its importers.
#[cfg(bevy_0_20)]
pub(super) fn contents(path: &str, bytes: &[u8], modules: &mut Modules) -> Vec<u8> {
    match str::from_utf8(bytes) {
        Ok(text) if path.ends_with(".ron") => in_dialect(text).into_bytes(),
        Ok(text)
            if path.ends_with(".wgsl")
                && (text.contains('#') || text.contains("binding_array")) =>
        {
            modules.extend(migrate::import_path(text).map(|name| (name, path.to_owned())));
            migrate::to_wesl(path, text, modules).text.into_bytes()
        }
        _ => bytes.to_vec(),
    }
}

#[cfg(not(bevy_0_20))]
pub(super) fn contents(_: &str, bytes: &[u8], _: &mut Modules) -> Vec<u8> {
    bytes.to_vec()
}
