//! Brings OpenGL, WebGL and Shadertoy sources to the GLSL that glslang compiles for Vulkan.
//!
//! Lines keep their numbers, so that diagnostics still point at the author's text.

use std::collections::HashSet;

use super::ffi::Source;
use crate::{
    Stage,
    source::{
        Includes, declarations, headers,
        tokens::{Token, is_word, tokens},
    },
};

/// Functions of GLSL 1.20 and ES 1.00, and what they are called now.
const OLD_FUNCTIONS: &[(&str, &[&str])] = &[
    ("texture", &["texture1D", "texture2D", "texture3D", "textureCube"]),
    (
        "textureLod",
        &[
            "texture1DLod",
            "texture2DLod",
            "texture3DLod",
            "textureCubeLod",
            "texture2DLodEXT",
            "textureCubeLodEXT",
        ],
    ),
    ("textureProj", &["texture2DProj", "texture3DProj"]),
    ("textureProjLod", &["texture2DProjLod", "texture2DProjLodEXT"]),
    ("textureGrad", &["texture2DGradEXT", "textureCubeGradEXT"]),
];

/// Extensions of ES 1.00 that every later version has built in.
const OLD_EXTENSIONS: &[&str] =
    &["GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod", "GL_EXT_frag_depth"];

/// Names that were free in older versions, or are outside Vulkan.
const NEWER_KEYWORDS: &[&str] = &[
    "buffer",
    "shared",
    "sample",
    "patch",
    "precise",
    "sampler",
    "texture",
    "smooth",
    "flat",
    "centroid",
    "filter",
    "active",
    "common",
    "partition",
    "resource",
];

/// How the names of types start.
const TYPES: &[&str] =
    &["float", "int", "uint", "bool", "vec", "ivec", "uvec", "bvec", "mat", "sampler", "Shadertoy"];

const SHADERTOY_INPUTS: &[&str] = &[
    "iResolution",
    "iTime",
    "iGlobalTime",
    "iTimeDelta",
    "iFrameRate",
    "iFrame",
    "iMouse",
    "iDate",
    "iSampleRate",
    "iChannelTime",
    "iChannelResolution",
    "iChannel0",
    "iChannel1",
    "iChannel2",
    "iChannel3",
];

const SHADERTOY_MAIN: &str = "void main() { vec4 shadertoy_color = vec4(0.0); mainImage(shadertoy_color, shadertoy_frag_coord.xy); shadertoy_show(shadertoy_color); }\n";

/// The variable through which `gl_FragCoord` learns the viewport. It is Bevy's view.
pub(super) const VIEW: &str = "opengl_view";

const FRAG_COORD: &str = "
uniform OpenGlView { highp vec4 skipped[29]; highp vec4 viewport; } opengl_view;
highp vec4 opengl_frag_coord() {
    highp vec2 at = gl_FragCoord.xy - opengl_view.viewport.xy;
    return vec4(at.x, opengl_view.viewport.w - at.y, gl_FragCoord.zw);
}
";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// A version that is also used with Vulkan.
    Current,
    /// A version from before bindings, or none.
    Old,
    Shadertoy,
}

impl Dialect {
    /// The dialect of a file, and its text with a version that glslang takes.
    pub fn of(text: &str, is_shadertoy: bool, includes: &Includes) -> (Self, String) {
        let all = Vec::from_iter(tokens(text));
        let lines = || {
            all.chunk_by(|a, b| a.directive == b.directive)
                .filter(|line| line[0].directive.is_some())
        };
        let word = |line: &[Token<'_>], at: usize| {
            line.get(at).map_or(String::new(), |token| token.text.to_owned())
        };
        let version = lines().find(|line| word(line, 1) == "version");
        let (number, profile) = version
            .map_or((Some(110), String::new()), |line| (word(line, 2).parse().ok(), word(line, 3)));
        let (dialect, new_version) = match (number, profile.as_str()) {
            _ if is_shadertoy => (Self::Shadertoy, "450"),
            (Some(300), "es") => (Self::Old, "310 es"),
            (Some(100 | 110 | 120 | 130 | 140 | 150 | 330 | 400 | 410), "" | "core")
            | (_, "compatibility") => (Self::Old, "450"),
            _ => return (Self::Current, text.to_owned()),
        };

        let mut head = format!("#version {new_version}\n");
        let old_extensions = lines().filter(|line| {
            word(line, 1) == "extension" && OLD_EXTENSIONS.contains(&&*word(line, 2))
        });
        let mut dropped = Vec::from_iter(version.into_iter().chain(old_extensions).flatten());
        if is_shadertoy {
            let own_files = includes.files.iter().filter(|file| !headers::is_built_in(file));
            let words: HashSet<&str> =
                own_files.flat_map(|file| tokens(&file.text)).map(|token| token.text).collect();
            head.extend(
                SHADERTOY_INPUTS
                    .iter()
                    .filter(|name| words.contains(*name))
                    .map(|name| format!("#define SHADERTOY_USES_{name}\n")),
            );
            head += &format!("#include {}\n", headers::SHADERTOY);
            // Copies made for other viewers declare the inputs themselves.
            for statement in all.split_inclusive(|token| token.text == ";") {
                let declaration = &statement[statement
                    .iter()
                    .position(|token| token.text == "uniform")
                    .unwrap_or(statement.len())..];
                if declaration.iter().any(|token| SHADERTOY_INPUTS.contains(&token.text)) {
                    dropped.extend(declaration);
                }
            }
        }
        dropped.sort_by_key(|token| token.offset);
        let body =
            replace(text, dropped.into_iter().map(|token| (*token, " ".repeat(token.text.len()))));
        // `mainImage` may be a macro, so its caller goes through the preprocessor too.
        let tail = if is_shadertoy { SHADERTOY_MAIN } else { "" };
        (dialect, format!("{head}#line 1\n{body}\n{tail}"))
    }

    /// Rewrites preprocessed text.
    pub fn modernize(self, source: &mut Source) {
        let text = &source.text;
        let code = Vec::from_iter(tokens(text).filter(|token| token.directive.is_none()));
        let is_fragment = source.stage == Stage::Fragment;
        let flips = is_fragment && (self == Self::Shadertoy || self.counts_from_below(text, &code));
        let is_old = self != Self::Current;
        let renamed: HashSet<&str> = (code.windows(2))
            .filter(|pair| {
                is_old
                    && TYPES.iter().any(|start| pair[0].text.starts_with(start))
                    && NEWER_KEYWORDS.contains(&pair[1].text)
            })
            .map(|pair| pair[1].text)
            .collect();
        // The built-in header must keep the words as they are.
        let own_start =
            text.rfind("shadertoy_output").filter(|_| self == Self::Shadertoy).unwrap_or(0);

        let mut declarations = Vec::new();
        let mut changes = Vec::new();
        for (at, token) in code
            .iter()
            .enumerate()
            .filter(|(_, token)| token.offset >= own_start && is_word(token.text))
        {
            let is_call = code.get(at + 1).is_some_and(|next| next.text == "(");
            let old_function = OLD_FUNCTIONS
                .iter()
                .find(|(_, old)| is_old && is_call && old.contains(&token.text));
            let new = match token.text {
                _ if let Some((new, _)) = old_function => (*new).to_owned(),
                word if renamed.contains(word) && !(is_call && word == "texture") => {
                    format!("{word}_")
                }
                "attribute" if is_old => "in".to_owned(),
                "varying" if is_old => if is_fragment { "in" } else { "out" }.to_owned(),
                "gl_FragDepthEXT" if is_old => "gl_FragDepth".to_owned(),
                "gl_FragColor" if is_old && is_fragment => {
                    declarations.push("layout(location = 0) out highp vec4 FragColor_;\n");
                    "FragColor_".to_owned()
                }
                "gl_FragCoord" if self == Self::Shadertoy => "shadertoy_frag_coord".to_owned(),
                "gl_FragCoord" if flips => {
                    declarations.push(FRAG_COORD);
                    "opengl_frag_coord()".to_owned()
                }
                word @ ("dFdy" | "dFdyFine" | "dFdyCoarse") if flips && is_call => {
                    format!(" -{word}")
                }
                _ => continue,
            };
            changes.push((*token, new));
        }
        declarations.sort_unstable();
        declarations.dedup();
        source.text = replace(text, changes.into_iter());
        source.preamble.extend(declarations);
    }

    /// Whether the shader was written for OpenGL's window, whose first row is at the bottom. One
    /// that gives bindings was written for its pipeline, where group 0 may not be Bevy's view.
    fn counts_from_below(self, text: &str, code: &[Token<'_>]) -> bool {
        let nodes = declarations::parse(text);
        let all = declarations::split(&nodes);
        let has_loose_uniform = all
            .iter()
            .any(|found| found.has("uniform") && found.is_unplaced() && found.body().is_none());
        (self == Self::Old || has_loose_uniform)
            && !all.iter().any(|found| found.has_binding())
            && !code.iter().any(|token| token.text == "origin_upper_left")
    }
}

/// A text with some of its tokens, given in order, replaced.
pub(super) fn replace<'a>(
    text: &str,
    changes: impl Iterator<Item = (Token<'a>, String)>,
) -> String {
    let (mut new, mut copied) = (String::new(), 0);
    for (token, replacement) in changes {
        if let Some(between) = text.get(copied..token.offset) {
            new.extend([between, &replacement]);
            copied = token.offset + token.text.len();
        }
    }
    new + &text[copied..]
}

/// Whether a function in a preprocessed text has an array of samplers, textures or images as a parameter.
pub(super) fn takes_sampler_array(text: &str) -> bool {
    let (mut depth, code) = (0, Vec::from_iter(crate::source::tokens::code(text)));
    code.windows(3).any(|words| {
        depth += i32::from(words[0] == "(") - i32::from(words[0] == ")");
        let is_opaque = ["sampler", "texture", "image"].iter().any(|part| words[0].contains(part));
        depth > 0 && is_opaque && is_word(words[1]) && words[2] == "["
    })
}
