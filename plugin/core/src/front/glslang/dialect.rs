//! Tells OpenGL, WebGL and Shadertoy sources from Vulkan's, and edits their files so that glslang's
//! preprocessor sees what their own would see. `modernize` does the rest, after the preprocessor.

use std::collections::HashSet;

use crate::{
    engine::headers,
    shadertoy::TabRole,
    source::{
        Includes,
        edits::Edits,
        tokens::{Token, tokens},
    },
    unit::Options,
};

/// Extensions of ES 1.00 that every later version has built in.
const OLD_EXTENSIONS: &[&str] =
    &["GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod", "GL_EXT_frag_depth"];

/// Extensions of GLSL 1.20 that 1.30 has built in, and that glslang does not know.
const OLD_DESKTOP_EXTENSIONS: &[&str] = &["GL_EXT_gpu_shader4", "GL_EXT_texture_array"];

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

const SHADERTOY_MAIN: &str = "\nvoid main() { vec4 shadertoy_color = vec4(0.0); mainImage(shadertoy_color, shadertoy_frag_coord.xy);";
const SHOW_IMAGE: &str = "shadertoy_show(shadertoy_color); }\n";
/// A buffer keeps what it is given, with its alpha and beyond the range of a colour.
const KEEP_IN_BUFFER: &str = "shadertoy_output = shadertoy_color; }\n";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A version that is also used with Vulkan.
    Current,
    /// A version from before bindings, or none.
    Old,
    Shadertoy,
}

/// The GLSL that a shader was written in.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub kind: Kind,
    /// The number on the `#version` line, or the one that the shader's home assumes.
    pub version: u32,
    pub is_es: bool,
}

/// The tokens of each preprocessor line.
fn directives<'a>(all: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    all.chunk_by(|a, b| a.directive == b.directive).filter(|line| line[0].directive.is_some())
}

fn word<'a>(line: &[Token<'a>], index: usize) -> &'a str {
    line.get(index).map_or("", |token| token.text)
}

impl Dialect {
    /// The dialect of the file that is compiled.
    pub fn of(text: &str, options: &Options) -> Self {
        if options.is_shadertoy {
            return Self { kind: Kind::Shadertoy, version: 300, is_es: true };
        }
        let all: Vec<_> = tokens(text).filter(|token| token.directive.is_some()).collect();
        let (version, profile) = match directives(&all).find(|line| word(line, 1) == "version") {
            Some(line) => (word(line, 2).parse().unwrap_or(0), word(line, 3)),
            None => (110, ""),
        };
        let kind = match (version, profile) {
            (100 | 110 | 120 | 130 | 140 | 150 | 330 | 400 | 410, "" | "core")
            | (300, "es")
            | (_, "compatibility") => Kind::Old,
            _ => Kind::Current,
        };
        let is_es = version == 100 || profile == "es";
        // The header for surface shaders needs 4.50, which has all that the older versions have.
        if options.is_surface && (kind == Kind::Old || is_es) {
            return Self { kind: Kind::Old, version: 450, is_es: false };
        }
        Self { kind, version, is_es }
    }

    /// Whether glslang compiles it as GLSL ES, which lets no name of a built-in function be reused.
    pub fn stays_es(self) -> bool {
        self.is_es && self.kind != Kind::Shadertoy && self.version >= 300
    }

    /// Whether it may have been written for WebGL, where a file with no `#version` is ES 1.00.
    pub fn may_be_webgl(self) -> bool {
        self.kind != Kind::Current && (self.is_es || self.version == 110)
    }

    /// The predefined macros that depend on the version, with the value that each has in this one.
    /// glslang lets no text define them, so they are given other names.
    fn macros(self) -> Vec<(&'static str, Option<u32>)> {
        if self.kind == Kind::Current {
            return Vec::new();
        }
        let mut macros = vec![
            ("__VERSION__", Some(self.version)),
            ("GL_ES", self.is_es.then_some(1)),
            ("GL_core_profile", (!self.is_es && self.version >= 150).then_some(1)),
        ];
        if self.version == 100 {
            macros.extend(OLD_EXTENSIONS.iter().map(|name| (*name, Some(1))));
        }
        macros
    }

    /// Edits the file that is compiled, so that it has a version that glslang takes.
    pub fn edit_root(
        self,
        text: &str,
        includes: &Includes,
        tab: Option<&TabRole>,
        edits: &mut Edits,
    ) {
        if self.kind == Kind::Current {
            return;
        }
        let all: Vec<_> = tokens(text).collect();
        for token in directives(&all).find(|line| word(line, 1) == "version").unwrap_or_default() {
            edits.replace(token.range(), "");
        }
        let mut head = format!("#version {}\n", if self.stays_es() { "310 es" } else { "450" });
        for (name, value) in self.macros() {
            head.extend(value.map(|value| format!("#define {} {value}\n", stand_in(name))));
        }
        if self.kind == Kind::Shadertoy {
            head += &shadertoy_header(includes, tab);
            remove_shadertoy_inputs(&all, edits);
            // `mainImage` may be a macro, so its caller goes through the preprocessor too.
            let end =
                if tab.is_some_and(|tab| tab.is_buffer) { KEEP_IN_BUFFER } else { SHOW_IMAGE };
            edits.append(text.len(), format!("{SHADERTOY_MAIN} {end}"));
        }
        edits.prepend(0, head + "#line 1\n");
    }

    /// Edits any file of the shader, so that its tests of the version come out as they would at home.
    pub fn edit_file(self, text: &str, edits: &mut Edits) {
        let macros = self.macros();
        if macros.is_empty() || !text.contains("GL_") && !text.contains("__VERSION__") {
            return;
        }
        let all: Vec<_> = tokens(text).collect();
        for line in all.chunk_by(|a, b| a.directive == b.directive) {
            let is_built_in = line[0].directive.is_some()
                && word(line, 1) == "extension"
                && [OLD_EXTENSIONS, OLD_DESKTOP_EXTENSIONS]
                    .iter()
                    .any(|names| names.contains(&word(line, 2)));
            for token in line {
                if is_built_in {
                    edits.replace(token.range(), "");
                } else if macros.iter().any(|(name, _)| *name == token.text) {
                    edits.replace(token.range(), stand_in(token.text));
                }
            }
        }
    }
}

/// The macro that stands in for a predefined one.
fn stand_in(name: &str) -> String {
    format!("kiln_{}", name.trim_matches('_'))
}

/// The lines that declare those of Shadertoy's inputs that the shader names.
fn shadertoy_header(includes: &Includes, tab: Option<&TabRole>) -> String {
    let own_files = includes.files.iter().filter(|file| !headers::is_built_in(file));
    let mut words: HashSet<&str> =
        own_files.flat_map(|file| tokens(&file.text)).map(|token| token.text).collect();

    // The header knows only flat channels, so a cube and the list of sizes are declared after it.
    let (cubes, mut after) = (tab.map_or(&[][..], |tab| &tab.cubes), String::new());
    let channels = ["iChannel0", "iChannel1", "iChannel2", "iChannel3"];
    let lists_sizes = !cubes.is_empty() && words.remove("iChannelResolution");
    if lists_sizes {
        words.extend(channels);
    }
    for (number, name) in (0..).zip(channels).filter(|(number, _)| cubes.contains(number)) {
        words.remove(name);
        let binding = 1 + 2 * number;
        after += &format!(
            "layout(set = MATERIAL_BIND_GROUP, binding = {binding}) uniform samplerCube {name};\n"
        );
    }
    if lists_sizes {
        let sizes = channels.map(|name| format!("vec3(textureSize({name}, 0), 1.0)")).join(", ");
        after += &format!("vec3 iChannelResolution[4] = vec3[]({sizes});\n");
    }
    after.extend(tab.and_then(|tab| tab.common.as_ref()).map(|name| format!("#include {name}\n")));

    let used = SHADERTOY_INPUTS.iter().filter(|name| words.contains(*name));
    let defines: String = used.map(|name| format!("#define SHADERTOY_USES_{name}\n")).collect();
    format!("{defines}#include {}\n{after}", headers::SHADERTOY)
}

/// Copies made for other viewers declare the inputs themselves.
fn remove_shadertoy_inputs(all: &[Token<'_>], edits: &mut Edits) {
    for statement in all.split_inclusive(|token| token.text == ";") {
        let start = statement.iter().position(|token| token.text == "uniform");
        let declaration = &statement[start.unwrap_or(statement.len())..];
        if declaration.iter().any(|token| SHADERTOY_INPUTS.contains(&token.text)) {
            for token in declaration {
                edits.replace(token.range(), "");
            }
        }
    }
}
