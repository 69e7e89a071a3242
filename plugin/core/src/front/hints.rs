//! Adds advice to what the compilers say.

use std::collections::BTreeSet;

use crate::{
    Code, Diagnostic, Language, Severity,
    diagnostic::nearest,
    engine::headers,
    source::{
        declarations,
        tokens::{is_word, tokens},
    },
    unit::Unit,
};

/// Words in a message that mean that a name is unknown.
const UNKNOWN_NAME: &[&str] = &[
    "undeclared identifier",
    "undefined identifier",
    "unknown variable",
    "unknown name",
    "no definition in scope",
    "no matching overloaded function",
    "no such field",
    "invalid field accessor",
    "unknown type",
    "not a member of",
];

/// Names that a shader may have meant without ever spelling them right.
const GLSL_NAMES: &str = "vec2 vec3 vec4 mat3 mat4 texture textureLod texelFetch fract inversesqrt gl_Position gl_FragCoord \
    gl_VertexIndex gl_InstanceIndex gl_GlobalInvocationID sampler2D";
const HLSL_NAMES: &str = "float2 float3 float4 float3x3 float4x4 saturate lerp frac Sample SampleLevel Load Texture2D SamplerState";
const WGSL_NAMES: &str =
    "vec2f vec3f vec4f mat4x4f saturate fract textureSample textureLoad textureStore";
const COMMON_NAMES: &str =
    "normalize smoothstep length distance clamp reflect refract transpose floor cross step sqrt";

/// Each row has the names of one thing in GLSL, HLSL and WGSL.
const COUNTERPARTS: &[[&str; 3]] = &[
    ["mix", "lerp", "mix"],
    ["fract", "frac", "fract"],
    ["mod", "fmod", "%"],
    ["atan", "atan2", "atan2"],
    ["inversesqrt", "rsqrt", "inverseSqrt"],
    ["dFdx", "ddx", "dpdx"],
    ["dFdy", "ddy", "dpdy"],
    ["clamp(x, 0.0, 1.0)", "saturate", "saturate"],
    ["float", "float", "f32"],
    ["vec2", "float2", "vec2f"],
    ["vec3", "float3", "vec3f"],
    ["vec4", "float4", "vec4f"],
    ["mat4", "float4x4", "mat4x4f"],
];

/// How the names of some of OpenGL's built-ins start, with what to use in their place.
const REMOVED_FROM_GLSL: &[(&str, &str)] = &[
    ("gl_FragData", "write `gl_FragColor`, or declare an `out vec4` for each target"),
    ("shadow1D shadow2D", "call `texture`, which gives a `float`"),
    ("gl_ModelView gl_Projection gl_NormalMatrix gl_Light gl_Fog ftransform", "use a uniform"),
    (
        "gl_TexCoord gl_MultiTexCoord gl_Color gl_FrontColor gl_Normal",
        "declare an attribute or a varying",
    ),
];

/// HLSL's texture methods, and how many arguments each has up to its offset.
const TEXTURE_METHODS: &[(&str, usize)] = &[
    ("Gather", 3),
    ("Load", 3),
    ("Sample", 3),
    ("SampleBias", 4),
    ("SampleCmp", 4),
    ("SampleCmpLevelZero", 4),
    ("SampleGrad", 5),
    ("SampleLevel", 4),
];

/// Advice by the words in a message. The first row that matches is used.
const ADVICE: &[(&str, &str)] = &[
    ("`mainImage`", "it must be `void mainImage(out vec4 fragColor, in vec2 fragCoord)`"),
    ("Recursion detected", "a shader cannot call itself: use a loop"),
    ("No function definition", "it is declared and never defined; is an `#include` missing?"),
    ("return type", "convert the value with a constructor, or change the function's type"),
    ("array stride", "in a uniform, use an array of `vec4`, or make it a storage buffer"),
    ("expected a declaration", "look for a stray word here, or a bracket above that is still open"),
    (
        "no matching overloaded function",
        "check the arguments' types, and that the function is declared above this line",
    ),
    (
        "cannot convert",
        "the types differ: convert with a constructor, or pick components with a swizzle",
    ),
    ("wrong operand types", "convert one side with a constructor, so that the types agree"),
    ("not enough data provided", "give a value for every component, or a single scalar"),
    ("swizzle", "the vector has no such component"),
    (
        "l-value required",
        "inputs, uniforms and constants cannot be changed: copy it to a local variable",
    ),
    (
        "redefinition",
        "rename one of the two; if both come from one header, put `#pragma once` in it",
    ),
    (
        "already has a body",
        "rename one of the two; if both come from one header, put `#pragma once` in it",
    ),
    ("required extension not requested", "add `#extension NAME : require` below `#version`"),
    ("not supported for this version", "raise the `#version`, or ask for the extension"),
    ("default precision", "add `precision highp float;` below `#version`"),
    ("Missing entry point", "a GLSL shader needs `void main()`"),
    (
        "Ignoring initializer for uniform",
        "the value comes from the material's buffer: set it there",
    ),
    (
        "`offset`: unrecognized attribute",
        "the member is not at that offset: use `packoffset` or padding members, or use slangc or DXC",
    ),
    ("Macro redefined", "put an `#undef` of it above this line"),
    ("`#define`: bad argument", "name each parameter: glslang has no macros with `...`"),
    ("extension not supported", "remove the `#extension` line, and do without what it brings"),
    ("missing #endif", "close each `#if` with `#endif`"),
    ("unexpected end of file", "a bracket above is still open"),
    ("must be qualified as flat", "add `flat` to it, here and in the vertex shader"),
    ("syntax error", "look just before this place for a missing `;`, comma or bracket"),
    ("wrong number of arguments", "compare the call with the function's parameters"),
    ("is expected to be", "convert the value, or change the declared type"),
    ("expected", "look just before this place for a missing `;`, comma or bracket"),
];

const OTHER_COMPILERS: &str = "glslang knows only part of HLSL; if DXC takes this, choose `dxc` or `slangc` under `compilers` in kiln.ron";

/// Gives advice to an error that is in a compiler's own words and has none yet.
pub(crate) fn with_last_advice(error: Diagnostic, unit: &Unit) -> Diagnostic {
    let language = unit.options.language;
    let is_glslangs_hlsl = language == Language::Hlsl && unit.options.tool.is_none();
    let advice = match error.code {
        _ if error.help.is_some() || error.severity != Severity::Error => return error,
        Code::Spirv if language == Language::Spirv => {
            "compile it again from its source; `spirv-val` says more about what is wrong"
        }
        Code::Spirv | Code::NagaLacks | Code::Internal if is_glslangs_hlsl => OTHER_COMPILERS,
        Code::NagaLacks if error.span.is_some() => {
            "the shader may be valid: write this part in another way, or give it a fallback"
        }
        Code::Source | Code::Spirv | Code::NagaLacks | Code::Internal if error.span.is_none() => {
            "the compiler names no line: undo the last edit, or leave out parts of the shader until the error goes"
        }
        _ => return error,
    };
    error.with_help(advice)
}

pub(super) fn add(diagnostic: Diagnostic, unit: &Unit) -> Diagnostic {
    if diagnostic.message.contains("_bindless_texture") && diagnostic.severity == Severity::Error {
        let message = "wgpu has no bindless sampler or image handles".to_owned();
        return Diagnostic { code: Code::WgpuLacks, message, ..diagnostic }.with_help(
            "use a binding array, such as `uniform texture2D images[16]`, and pass an index",
        );
    }
    if diagnostic.message.contains("current targeted SPIR-V version") {
        let extension = diagnostic.message.split(':').next().unwrap_or_default();
        let message = format!(
            "{extension} needs a later SPIR-V than naga, which reads it for wgpu, can take"
        );
        return Diagnostic { code: Code::NagaLacks, message, ..diagnostic }
            .with_help("ray queries and mesh shaders must be written in WGSL");
    }
    if unit.options.is_shadertoy && misreads_channel(&diagnostic) {
        let function = diagnostic.message.split('`').nth(1).unwrap_or_default();
        if function.contains("Offset") || function.contains("Proj") {
            let message = format!("Shadertoy's channels here have no `{function}`");
            return Diagnostic { message, ..diagnostic }.with_help(
                "work out the coordinates, and use `texture`, `textureLod` or `texelFetch`",
            );
        }
        let message = format!("{}; Shadertoy's channels here are 2D only", diagnostic.message);
        return Diagnostic { message, ..diagnostic }.with_help(
            "give it `vec2` coordinates; in place of a cube map or a volume, read a panorama or an atlas",
        );
    }
    let is_glslangs_hlsl = unit.options.language == Language::Hlsl && unit.options.tool.is_none();
    if is_glslangs_hlsl && let Some(method) = method_with_clamp_or_status(&diagnostic) {
        let message = format!(
            "this `{method}` has a `clamp` or `status` argument, and wgpu has neither a least level of detail nor sparse textures"
        );
        return Diagnostic { code: Code::WgpuLacks, message, ..diagnostic }
            .with_help("leave the argument out; a sampler's `lod_min_clamp` sets the least level");
    }
    let help = match diagnostic.code {
        _ if diagnostic.help.is_some() => None,
        Code::Source if let Some(help) = for_stray_character(&diagnostic) => Some(help),
        Code::Include => Some(for_include(&diagnostic.message)),
        Code::Source => for_name(&diagnostic, unit)
            .or_else(|| {
                let (_, advice) =
                    ADVICE.iter().find(|(words, _)| diagnostic.message.contains(words))?;
                // WGSL has no headers.
                let of_headers = advice.split_once("; if both come from one header");
                let own = of_headers.filter(|_| unit.options.language.is_wgsl());
                Some(own.map_or(*advice, |(first, _)| first).to_owned())
            })
            .or_else(|| {
                (is_glslangs_hlsl && diagnostic.severity == Severity::Error)
                    .then(|| OTHER_COMPILERS.to_owned())
            }),
        _ => None,
    };
    match help {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}

/// Whether an error is about a lookup that a Shadertoy channel lacks, such as that of a cube map.
fn misreads_channel(diagnostic: &Diagnostic) -> bool {
    let Some(span) = &diagnostic.span else { return false };
    let is_lookup = diagnostic.message.starts_with("`tex");
    diagnostic.message.contains("no matching overloaded function")
        && is_lookup
        && span.excerpt.contains("iChannel")
}

/// The HLSL texture method that an error is about, if it has arguments after its offset.
fn method_with_clamp_or_status(diagnostic: &Diagnostic) -> Option<&'static str> {
    let (method, most) = TEXTURE_METHODS.iter().find(|(method, _)| {
        diagnostic.message.starts_with(&format!("`{method}`: no matching overloaded"))
    })?;
    let line = declarations::parse(&diagnostic.span.as_ref()?.excerpt);
    let call = line.windows(2).find(|pair| pair[0].text == *method && pair[1].text == "(")?;
    (call[1].inner.iter().filter(|node| node.text == ",").count() >= *most).then_some(method)
}

/// Text that is pasted from a web page brings characters that look like spaces, quotes or minus signs.
fn for_stray_character(diagnostic: &Diagnostic) -> Option<String> {
    let code = diagnostic.span.as_ref()?.excerpt.split(['/', '"']).next()?;
    let is_stray =
        |character: char| !(character.is_alphanumeric() || matches!(character, ' '..='~' | '\t'));
    let (column, stray) = (1..).zip(code.chars()).find(|(_, character)| is_stray(*character))?;
    Some(format!(
        "column {column} holds the character U+{:04X}, which has no place in code: type it again",
        u32::from(stray)
    ))
}

fn for_include(message: &str) -> String {
    let name = message.split(['"', '<', '>']).nth(1).unwrap_or_default();
    match nearest(name, headers::names()) {
        Some(near) => format!("did you mean `<{near}>`?"),
        None => "it is looked for beside this file, in `include_paths` and at the asset root, never outside them".to_owned(),
    }
}

fn for_name(diagnostic: &Diagnostic, unit: &Unit) -> Option<String> {
    let (message, span) = (&diagnostic.message, diagnostic.span.as_ref()?);
    let (column, built_in) = match unit.options.language {
        Language::Glsl => (0, GLSL_NAMES),
        Language::Wgsl | Language::Wesl => (2, WGSL_NAMES),
        _ => (1, HLSL_NAMES),
    };
    let typed = tokens(span.rest()).next().map(|token| token.text).filter(|word| is_word(word))?;
    if !UNKNOWN_NAME.iter().any(|words| message.contains(words)) {
        return None;
    }
    let is_removed =
        |(starts, _): &&(&str, &str)| starts.split(' ').any(|start| typed.starts_with(start));
    if let Some((_, advice)) = REMOVED_FROM_GLSL.iter().find(is_removed) {
        return Some(format!("`{typed}` is OpenGL's, and Vulkan's GLSL lacks it: {advice}"));
    }
    if let Some(row) = COUNTERPARTS.iter().find(|row| row.contains(&typed) && row[column] != typed)
    {
        return Some(format!("in this language it is `{}`", row[column]));
    }
    let files = unit.input.files();
    let is_untyped = |file: &&crate::source::SourceFile| {
        let words: Vec<_> = tokens(&file.text).map(|token| token.text).collect();
        words.windows(3).any(|window| window == ["const", typed, "="])
    };
    if unit.options.language == Language::Wgsl && files.iter().skip(1).any(is_untyped) {
        return Some(format!(
            "a constant can be imported only if it has a type: `const {typed}: f32 = ...`"
        ));
    }
    let words: Vec<_> = files
        .iter()
        .flat_map(|file| tokens(&file.text))
        .map(|token| token.text)
        .filter(|word| is_word(word))
        .collect();
    let built_in = || built_in.split(' ').chain(COMMON_NAMES.split(' '));
    // A function that exists was called with the wrong arguments.
    if message.contains("overloaded")
        && (built_in().any(|name| name == typed)
            || words.iter().filter(|word| **word == typed).count() > 1)
    {
        return None;
    }
    let known: BTreeSet<_> =
        words.iter().copied().chain(built_in()).filter(|word| *word != typed).collect();
    match nearest(typed, known.into_iter()).filter(|_| typed.len() > 2) {
        Some(near) => Some(format!("did you mean `{near}`?")),
        None if message.contains("overloaded") => None,
        None => {
            let conditional = if unit.options.language == Language::Wesl { "@if" } else { "#if" };
            Some(format!(
                "check the spelling, and that its declaration is not in a file or an `{conditional}` branch that is left out"
            ))
        }
    }
}
