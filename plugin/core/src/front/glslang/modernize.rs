//! Brings preprocessed OpenGL, WebGL and Shadertoy sources to the GLSL that glslang compiles for Vulkan.

mod built_ins;
mod constants;
mod own_names;
mod zeroing;

use std::collections::BTreeSet;

use super::dialect::{Dialect, Kind};
use crate::{
    Stage,
    source::{
        declarations,
        edits::Edits,
        tokens::{Token, tokens},
    },
};

/// Functions of GLSL 1.20 and ES 1.00, and what they are called now.
const OLD_FUNCTIONS: &[(&str, &[&str])] = &[
    ("texture", &["texture1D", "texture2D", "texture3D", "textureCube", "texture2DArray"]),
    (
        "textureLod",
        &[
            "texture1DLod",
            "texture2DLod",
            "texture3DLod",
            "textureCubeLod",
            "texture2DLodEXT",
            "textureCubeLodEXT",
            "texture2DArrayLod",
        ],
    ),
    ("textureProj", &["texture2DProj", "texture3DProj"]),
    ("textureProjLod", &["texture2DProjLod", "texture2DProjLodEXT"]),
    (
        "textureGrad",
        &["texture2DGradEXT", "textureCubeGradEXT", "texture2DGradARB", "texture2DGrad"],
    ),
    ("texelFetch", &["texelFetch2D", "texelFetch3D"]),
    ("textureSize", &["textureSize2D", "textureSize3D"]),
];

/// The variable through which `gl_FragCoord` learns the viewport. It is Bevy's view.
pub(super) const VIEW: &str = "opengl_view";

const FRAG_COORD: &str = "
uniform OpenGlView { highp vec4 skipped[29]; highp vec4 viewport; } opengl_view;
highp vec4 opengl_frag_coord() {
    highp vec2 at = gl_FragCoord.xy - opengl_view.viewport.xy;
    return vec4(at.x, opengl_view.viewport.w - at.y, gl_FragCoord.zw);
}
";

/// The present name of one of the [`OLD_FUNCTIONS`].
fn present_name(function: &str) -> Option<&'static str> {
    OLD_FUNCTIONS.iter().find(|(_, old)| old.contains(&function)).map(|(new, _)| *new)
}

/// Adds the edits for a preprocessed text, and gives the declarations that must stand before it.
pub(super) fn edit(text: &str, dialect: Dialect, stage: Stage, edits: &mut Edits) -> String {
    let code: Vec<_> = tokens(text).filter(|token| token.directive.is_none()).collect();
    let is_fragment = stage == Stage::Fragment;
    let is_old = dialect.kind != Kind::Current;
    let is_shadertoy = dialect.kind == Kind::Shadertoy;
    let flips = is_fragment && (is_shadertoy || counts_from_below(dialect, text, &code));
    let code = if is_shadertoy { behind_shadertoy_header(&code) } else { &code };

    let mut declarations = BTreeSet::new();
    for (index, token) in code.iter().enumerate() {
        let is_call = code.get(index + 1).is_some_and(|next| next.text == "(");
        let is_input = code.get(index + 1).is_some_and(|next| next.text == "varying");
        let new = match token.text {
            word if is_old
                && is_call
                && let Some(new) = present_name(word) =>
            {
                new
            }
            "attribute" if is_old => "in",
            // Later versions allow `invariant` only on the vertex shader's side.
            "invariant" if is_old && is_fragment && is_input => "",
            "varying" if is_old && is_fragment => "in",
            "varying" if is_old => "out",
            "gl_FragDepthEXT" if is_old => "gl_FragDepth",
            "gl_FragColor" if is_old && is_fragment => {
                declarations.insert("layout(location = 0) out highp vec4 FragColor_;\n");
                "FragColor_"
            }
            "gl_FragCoord" if is_shadertoy => "shadertoy_frag_coord",
            "gl_FragCoord" if flips => {
                declarations.insert(FRAG_COORD);
                "opengl_frag_coord()"
            }
            word @ ("dFdy" | "dFdyFine" | "dFdyCoarse") if flips && is_call => &format!(" -{word}"),
            _ => continue,
        };
        edits.replace(token.range(), new);
    }
    // These replace the edits above where a name turns out to be the author's own.
    own_names::rename(text, code, dialect, stage, edits);
    if dialect.may_be_webgl() {
        zeroing::zero_variables(code, edits);
    }
    if constants::make_variables(code, edits) && dialect.is_es && !is_shadertoy {
        declarations.insert(constants::EXTENSION);
    }
    declarations.into_iter().collect()
}

/// The author's part of a Shadertoy shader. The header's last function is the one that sets the output.
fn behind_shadertoy_header<'a, 'b>(code: &'a [Token<'b>]) -> &'a [Token<'b>] {
    let last_function = code.iter().rposition(|token| token.text == "shadertoy_output");
    let rest = &code[last_function.unwrap_or(0)..];
    &rest[rest.iter().position(|token| token.text == "}").map_or(0, |end| end + 1)..]
}

/// Whether the shader was written for OpenGL's window, whose first row is at the bottom. One
/// that gives bindings was written for its pipeline, where group 0 may not be Bevy's view.
fn counts_from_below(dialect: Dialect, text: &str, code: &[Token<'_>]) -> bool {
    let nodes = declarations::parse(text);
    let all = declarations::split(&nodes);
    let has_loose_uniform = all
        .iter()
        .any(|found| found.has("uniform") && found.is_unplaced() && found.body().is_none());
    (dialect.kind == Kind::Old || has_loose_uniform)
        && !all.iter().any(|found| found.has_binding())
        && !code.iter().any(|token| token.text == "origin_upper_left")
}
