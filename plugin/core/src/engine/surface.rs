//! What a surface shader is given, and how it is told from other shaders.
//!
//! A surface shader in WGSL gets two entry points added at its end, which call Bevy's modules around
//! its own functions. One in another language is first turned into such a shader.

pub(crate) mod records;
pub(crate) mod slots;

use super::{headers, wgsl};
use crate::{
    Defs,
    source::{SourceFile, declarations, tokens::tokens},
};

/// The WGSL module with a surface shader's structs and functions.
pub(crate) const MODULE: &str = "bevy_shader_kiln::surface";

/// The header that calls a surface shader's functions in the other languages.
pub(crate) const MAIN_HEADER: &str = "<bevy/surface_main.h>";

/// The path of the WGSL that is made of a surface shader in another language.
pub(crate) const JOINED_PATH: &str =
    if cfg!(bevy_0_20) { "kiln://bevy/joined.wesl" } else { "kiln://bevy/joined.wgsl" };

/// The names of the entry points.
pub(crate) const VERTEX_ENTRY: &str = "surface_vertex";
pub(crate) const FRAGMENT_ENTRY: &str = "surface_fragment";

#[cfg(not(bevy_0_20))]
const ENTRY_POINTS: &str = include_str!("bevy/surface_entry_points.wgsl");
#[cfg(bevy_0_20)]
const ENTRY_POINTS: &str = include_str!("bevy_0_20/surface_entry_points.wesl");

/// The def that is set for a shader which defines `vertex`.
pub(crate) const HAS_VERTEX: &str = "SURFACE_HAS_VERTEX";
/// The def that is set for a shader which names `view`.
pub(crate) const USES_VIEW: &str = "SURFACE_USES_VIEW";

/// What costs time is compiled only for a shader that has a certain word. These are the defs for it.
const DEFS_BY_WORD: &[(&str, &str)] = &[
    ("view", USES_VIEW),
    ("custom", "SURFACE_USES_CUSTOM"),
    ("clearcoat", "STANDARD_MATERIAL_CLEARCOAT"),
    ("anisotropy_strength", "STANDARD_MATERIAL_ANISOTROPY"),
    ("diffuse_transmission", "STANDARD_MATERIAL_DIFFUSE_TRANSMISSION"),
    ("diffuse_transmission", "STANDARD_MATERIAL_DIFFUSE_OR_SPECULAR_TRANSMISSION"),
    ("specular_transmission", "STANDARD_MATERIAL_SPECULAR_TRANSMISSION"),
    ("specular_transmission", "STANDARD_MATERIAL_DIFFUSE_OR_SPECULAR_TRANSMISSION"),
    // Bevy sets this for a camera that has `ScreenSpaceTransmission`, and cannot compile the rest without it.
    #[cfg(bevy_0_20)]
    ("specular_transmission", "VIEW_TRANSMISSION_TEXTURE"),
];

/// Whether any of the game's own files has a word outside its comments.
pub(crate) fn has_word(files: &[&SourceFile], word: &str) -> bool {
    let own = files.iter().filter(|file| !super::is_engine_file(&file.path));
    own.filter(|file| file.text.contains(word))
        .any(|file| tokens(&file.text).any(|token| token.text == word))
}

/// The first of the game's own files that defines a function.
pub(crate) fn definer<'a>(files: &[&'a SourceFile], function: &str) -> Option<&'a SourceFile> {
    let mut own = files.iter().filter(|file| !super::is_engine_file(&file.path));
    own.find(|file| declarations::defines(&file.text, function)).copied()
}

/// Whether some files include the header for surface shaders.
pub(crate) fn has_header(files: &[SourceFile]) -> bool {
    let names = files.iter().filter_map(|file| file.path.strip_prefix(headers::SOURCE));
    names.into_iter().any(|name| name.starts_with("bevy/surface."))
}

/// The defs that follow from a surface shader's text.
pub(crate) fn defs_of(files: &[&SourceFile]) -> Defs {
    let by_word = DEFS_BY_WORD.iter().filter(|(word, _)| has_word(files, word));
    let names = by_word.map(|(_, def)| *def).chain(definer(files, "vertex").map(|_| HAS_VERTEX));
    names.map(|name| (name.to_owned(), true.into())).collect()
}

/// Whether WGSL is a surface shader that has not been given its entry points yet.
pub(crate) fn lacks_entry_points(text: &str) -> bool {
    text.contains("bevy_shader_kiln")
        && declarations::defines(text, "surface")
        && !wgsl::has_entry_point(text)
}

/// A surface shader in WGSL, with the entry points that call its functions.
pub(crate) fn with_entry_points(text: &str, has_vertex: bool) -> String {
    let lines = ENTRY_POINTS.lines();
    let lines = lines.filter(|line| has_vertex || !line.trim_start().starts_with("vertex("));
    let added: String = lines.flat_map(|line| [line, "\n"]).collect();
    format!("{}\n{added}", text.trim_end())
}

/// The line at which the added entry points start, if a WGSL file has them.
pub(crate) fn first_added_line(file: &SourceFile) -> Option<usize> {
    let start = file.text.rfind(ENTRY_POINTS.lines().next()?)?;
    Some(file.text[..start].lines().count() + 1)
}

/// Whether a pipeline with these defs draws a 3D mesh, and so can run a surface shader.
pub(crate) fn is_mesh_pass(defs: &Defs) -> bool {
    defs.contains_key("MESH_PIPELINE") || defs.contains_key("PREPASS_PIPELINE")
}
