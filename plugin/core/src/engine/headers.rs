//! The built-in headers, `#include <bevy/NAME>`, and the built-in modules, `bevy_shader_kiln::NAME`.

use super::surface::slots;
use crate::{Language, source::SourceFile};

/// The source that a built-in header's path starts with.
pub(crate) const SOURCE: &str = "kiln://";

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
    "post_effect.glsl",
    "post_effect.hlsl",
    "post_effect_io.glsl",
    "post_effect_io.hlsl",
    "shadertoy.glsl",
    "surface.glsl",
    "surface.hlsl",
    "surface_main.h",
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

#[cfg(not(bevy_0_20))]
const MODULES: &[(&str, &str)] = headers![
    "bevy":
    "post_effect.wgsl",
    "surface.wgsl",
    "surface_inputs.wgsl",
    "surface_outputs.wgsl",
    "surface_pbr.wgsl",
];
#[cfg(bevy_0_20)]
const MODULES: &[(&str, &str)] = headers![
    "bevy_0_20":
    "post_effect.wesl",
    "surface.wesl",
    "surface_inputs.wesl",
    "surface_outputs.wesl",
    "surface_pbr.wesl",
];

/// The material's bind group in the pipelines that a header is for, where it is not a 3D one's.
const MATERIAL_GROUPS: &[(&str, u32)] =
    &[("bevy/mesh2d.", 2), ("bevy/ui.", 1), ("bevy/post_effect.", 1)];

pub(crate) fn find(name: &str) -> Option<SourceFile> {
    let written = || {
        let mut all = NEWER.iter().chain(HEADERS).chain(MODULES);
        // A checkout may have turned the line ends.
        Some(all.find(|(known, _)| *known == name)?.1.replace('\r', ""))
    };
    let text = match name {
        "bevy/surface_types.glsl" => slots::header(Language::Glsl),
        "bevy/surface_types.hlsl" => slots::header(Language::Hlsl),
        "bevy/surface.wgsl" | "bevy/surface.wesl" => written()? + &slots::wgsl_structs(),
        _ => written()?,
    };
    Some(SourceFile::new(&format!("{SOURCE}{name}"), text))
}

/// The built-in header or module at a path.
pub(crate) fn at_path(path: &str) -> Option<SourceFile> {
    find(path.strip_prefix(SOURCE)?)
}

/// The path of the built-in module that an import knows by this name.
pub(crate) fn module_path(name: &str) -> Option<String> {
    let start = format!("bevy/{}.", name.strip_prefix("bevy_shader_kiln::")?);
    let (file, _) = MODULES.iter().find(|(file, _)| file.starts_with(&start))?;
    Some(format!("{SOURCE}{file}"))
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    HEADERS.iter().map(|(name, _)| *name).filter(|name| !name.ends_with(".h"))
}

pub(crate) fn is_built_in(file: &SourceFile) -> bool {
    file.path.starts_with(SOURCE)
}

/// The material's bind group, if including this file tells what it is.
pub(crate) fn material_group(file: &SourceFile) -> Option<u32> {
    let name = file.path.strip_prefix(SOURCE)?;
    MATERIAL_GROUPS.iter().find(|(start, _)| name.starts_with(start)).map(|(_, group)| *group)
}
