//! The built-in headers: `#include <bevy/NAME>`.

use crate::source::SourceFile;

/// The source that a built-in header's path starts with.
pub(super) const SOURCE: &str = "kiln://";

/// The header that stands in front of a Shadertoy shader.
pub(crate) const SHADERTOY: &str = "<bevy/shadertoy.glsl>";

macro_rules! headers {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$((concat!("bevy/", $name), include_str!(concat!($folder, "/", $name)))),*]
    };
}

/// The headers for Bevy 0.19. A pack's digests hold their text, so a change outdates packs.
const HEADERS: &[(&str, &str)] = headers![
    "bevy":
    "mesh2d.glsl",
    "mesh2d.hlsl",
    "mesh2d_io.glsl",
    "mesh2d_io.hlsl",
    "mesh3d.glsl",
    "mesh3d.hlsl",
    "mesh3d_io.glsl",
    "mesh3d_io.hlsl",
    "shadertoy.glsl",
    "transform.glsl",
    "transform.hlsl",
    "ui.glsl",
    "ui.hlsl",
    "ui_io.glsl",
    "ui_io.hlsl",
    "view.glsl",
    "view.hlsl",
];

/// The headers that this version of Bevy has in their place, or besides them.
#[cfg(not(bevy_0_20))]
const NEWER: &[(&str, &str)] = &[];
#[cfg(bevy_0_20)]
const NEWER: &[(&str, &str)] = headers![
    "bevy_0_20":
    "compression.glsl",
    "compression.hlsl",
    "mesh2d.glsl",
    "mesh2d.hlsl",
    "mesh2d_io.glsl",
    "mesh2d_io.hlsl",
    "mesh3d.glsl",
    "mesh3d.hlsl",
    "mesh3d_io.glsl",
    "mesh3d_io.hlsl",
    "ui_io.glsl",
    "ui_io.hlsl",
];

/// The material's bind group in the pipelines that a header is for, where it is not a 3D one's.
const MATERIAL_GROUPS: &[(&str, u32)] = &[("bevy/mesh2d.", 2), ("bevy/ui.", 1)];

pub(crate) fn find(name: &str) -> Option<SourceFile> {
    let (name, text) = NEWER.iter().chain(HEADERS).find(|(known, _)| *known == name)?;
    // A checkout may have turned the line ends.
    Some(SourceFile::new(&format!("{SOURCE}{name}"), text.replace('\r', "")))
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    HEADERS.iter().map(|(name, _)| *name)
}

pub(crate) fn is_built_in(file: &SourceFile) -> bool {
    file.path.starts_with(SOURCE)
}

/// The material's bind group, if including this file tells what it is.
pub(crate) fn material_group(file: &SourceFile) -> Option<u32> {
    let name = file.path.strip_prefix(SOURCE)?;
    MATERIAL_GROUPS.iter().find(|(start, _)| name.starts_with(start)).map(|(_, group)| *group)
}
