use shader_kiln::{Code, Diagnostic, MemoryFiles, Request, Severity, Target};

use crate::support::*;

const GLSL: &str = "#version 450\nlayout(location = 0) out vec4 pixel;\n";

/// A path, a text in which `§` marks the place of the error, and words of the message and the hint.
const MISTAKES: &[[&str; 4]] = &[
    [
        "a.frag",
        "uniform vec4 colour;\nvoid main() { pixel = §color; }",
        "undeclared",
        "did you mean `colour`?",
    ],
    [
        "a.frag",
        "void main() {\n  float a = 1.0\n  §pixel = vec4(a);\n}",
        "syntax error",
        "missing `;`",
    ],
    ["a.frag", "void main() { pixel = vec4(§lerp(0.0, 1.0, 0.5)); }", "`lerp`", "`mix`"],
    [
        "a.frag",
        "void main() { pixel §= vec3(1); }",
        "from '3-component vector of float' to '4-c",
        "convert",
    ],
    [
        "a.frag",
        "struct S { float glow; };\nvoid main() { S s; pixel.x = s.§glwo; }",
        "no such field",
        "`glow`",
    ],
    [
        "a.frag",
        "float §f(float x) { return f(x); }\nvoid main() { pixel.x = f(1.0); }",
        "Recursion",
        "loop",
    ],
    [
        "a.frag",
        "float §f();\nvoid main() { pixel.x = f(); }",
        "No function definition",
        "never defined",
    ],
    [
        "a.frag",
        "#include §<bevy/mesh3D.glsl>\nvoid main() {}",
        "cannot find",
        "`<bevy/mesh3d.glsl>`",
    ],
    [
        "a.frag",
        "#extension GL_ARB_bindless_texture : require§\nvoid main() {}",
        "bindless",
        "binding array",
    ],
    [
        "old.fs",
        "varying vec2 uv;\n\nvoid main() { gl_FragColor = vec4(uv, §glow, 1); }",
        "`glow`",
        "spelling",
    ],
    [
        "es.fs",
        "#version 300 es\nprecision highp float;\nvoid main() { §float3 a; }",
        "`float3`",
        "`vec3`",
    ],
    [
        "toy.glsl",
        "void mainImage(out vec4 c, vec2 p) {\n  c = vec4(§iTme);\n}",
        "undeclared",
        "`iTime`",
    ],
    [
        "a.hlsl",
        "float4 colour;\nfloat4 ps() : SV_Target { return §color; }",
        "unknown variable",
        "`colour`",
    ],
    [
        "a.hlsl",
        "float4 ps() : SV_Target {\n  float a = 1\n  §return a;\n}",
        "expected `;`",
        "missing `;`",
    ],
    ["a.hlsl", "float4 ps() : SV_Target { return §mix(0, 1, 0.5); }", "`mix`", "`lerp`"],
    [
        "a.hlsl",
        "Texture2D t; SamplerState s;\nfloat4 ps() : SV_Target { return t.§Sampel(s, 0); }",
        "`Sampel`",
        "`Sample`",
    ],
    // The lines of these are rewritten before glslang sees them.
    [
        "a.hlsl",
        "float4 ps() : SV_Target { float2x2 m = 2; m *= m * 3; return m._11_22.x * 2 + §glow; }",
        "`glow`",
        "spelling",
    ],
    ["a.hlsl", "float4 ps() : SV_Target { int2x2 m = 2; float §m; }", "`m`", "rename"],
    ["a.hlsl", "float4 vs(float3 §: POSITION) : SV_Position { return 0; }", "no name", "semantic"],
    [
        "a.hlsl",
        "float main(float x) { return x; }\nfloat4 main() : SV_Target §{ return 1; }",
        "overloaded",
        "another name",
    ],
    [
        "old.fs",
        "void main() { float sample = 1.0; gl_FragColor = vec4(sample, sample, §glow, 1); }",
        "`glow`",
        "spelling",
    ],
    ["old.fs", "void main() { float sample; int §sample; }", "`sample`: redefinition", "rename"],
    [
        "old.fs",
        "float round(float x) { return x; }\nvoid main() { gl_FragColor.x = §round(1.0, 2.0); }",
        "`round`: no matching",
        "arguments",
    ],
    [
        "toy.glsl",
        "void mainImage(out vec4 c, vec2 p) { c = §texture(iChannel0, vec3(p, 1)); }",
        "2D only",
        "panorama",
    ],
    ["a.slang", "#version 450\n#§pragma stage vertex\nvoid main() {}", "GLSL", "`.vert`"],
    ["a.hlsl", "[numthreads(§GROUP, 1, 1)] void cs() {}", "not a constant", "shader defs"],
    [
        "a.hlsl",
        "int n; static const int §M = n;\n[numthreads(M, 1, 1)] void cs() {}",
        "not a constant",
        "shader defs",
    ],
    ["a.hlsl", "[§numthreads] void cs() {}", "no numbers", "numbers"],
    [
        "a.wgsl",
        "@compute @workgroup_size(1) fn f() {\n  let colour = 1;\n  let a = §color;\n}",
        "`color`",
        "`colour`",
    ],
    [
        "a.wgsl",
        "@compute @workgroup_size(1) fn f() {\n  let a = 1\n  §let b = a;\n}",
        "expected `;`",
        "missing `;`",
    ],
    [
        "a.wgsl",
        "@fragment fn f() -> @location(0) vec4f {\n  return §vec3f(1);\n}",
        "expression does not match",
        "convert",
    ],
];

fn place(marked: &str) -> (u32, u32) {
    let before = marked.split('§').next().unwrap();
    (
        before.split('\n').count() as u32,
        before.rsplit('\n').next().unwrap().chars().count() as u32 + 1,
    )
}

#[test]
fn a_mistake_gives_one_error_with_its_place_and_a_hint() {
    let mut wrong = Vec::new();
    for [path, text, message, hint] in MISTAKES {
        let marked = if *path == "a.frag" { format!("{GLSL}{text}") } else { (*text).to_owned() };
        let found = error(&[(path, &marked.replace('§', ""))]);
        let is_right =
            found.span.as_ref().is_some_and(|span| (span.line, span.column) == place(&marked))
                && found.message.contains(message)
                && found.help.as_ref().is_some_and(|help| help.contains(hint));
        wrong.extend((!is_right).then(|| format!("{text}\n{found}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn an_error_in_an_include_or_import_names_that_file() {
    let function = "// Line one.\nfloat dim(float level) { return levle; }";
    for list in [
        [("a.frag", "#include \"lib/ä b.h\"\nvoid main() {}"), ("lib/ä b.h", function)],
        [
            ("a.hlsl", "#include \"lib/b.h\"\nfloat4 ps() : SV_Target { return 1; }"),
            ("lib/b.h", function),
        ],
        #[cfg(bevy_0_20)]
        [
            ("a.wesl", "@compute @workgroup_size(1) fn f() { _ = package::b::dim(1.0); }"),
            ("b.wesl", "// Line one.\nfn dim(level: f32) -> f32 { return levle; }"),
        ],
        #[cfg(not(bevy_0_20))]
        [
            (
                "a.wgsl",
                "#import \"b.wgsl\"::dim\n@compute @workgroup_size(1) fn f() { _ = dim(1.0); }",
            ),
            ("b.wgsl", "// Line one.\nfn dim(level: f32) -> f32 { return levle; }"),
        ],
    ] {
        let found = error(&list);
        assert_eq!(
            (&*found.file, found.code, found.span.unwrap().line),
            (list[1].0, Code::Source, 2)
        );
        assert_eq!(found.help.unwrap(), "did you mean `level`?");
    }
}

#[test]
fn a_warning_is_kept_once_for_all_entry_points() {
    let text = "float4 vs() : SV_Position { return 1; }\nfloat4 ps() : SV_Target { [unrol] for (int i = 0; i < 2; i++) {} return 1; }";
    let module = compile(&[("a.hlsl", text)]);
    let [warning] = module.warnings() else { panic!("{:#?}", module.warnings()) };
    assert_eq!((warning.severity, warning.span.as_ref().unwrap().line), (Severity::Warning, 2));
}

#[test]
fn every_encoding_gives_the_same_module_and_the_same_place() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|latin_1| latin_1 as u8).collect(),
    ];
    for (path, text) in [
        ("A.FRAG", "#version 300 es\n// é\nout lowp vec4 c;\nvoid main() { c = vec4(0.5); }"),
        ("a.hlsl", "// é\n#define HALF \\\n 0.5\nfloat4 ps() : SV_Target { return HALF + 0.5; }"),
        ("a.wgsl", "// é\n\n\n@fragment fn f() -> @location(0) vec4f { return vec4f(0.5); }"),
    ] {
        let plain = compile(&[(path, text)]);
        for encode in encodings {
            let saved = |text: &str| {
                attempt(&Request::new(path), &MemoryFiles::default().with(path, encode(text)))
            };
            assert_eq!(saved(text).unwrap().spirv(), plain.spirv(), "{path}");
            assert_eq!(
                saved(&text.replace("0.5", "oops")).unwrap_err()[0].span.as_ref().unwrap().line,
                4,
                "{path}"
            );
        }
    }
    for name in
        ["text_crlf.wgsl", "text_latin1_comment.wgsl", "text_utf16le.wgsl", "text_utf8_bom.wgsl"]
    {
        let module = build(&Request::new(name), &MemoryFiles::default().with(name, case(name)));
        assert_eq!(module.reflection().entry_points.len(), 1);
    }
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "it is about naga_oil, which Bevy 0.20 does not have")]
fn an_imported_constant_with_no_type_is_explained() {
    let root =
        "#import \"b.wgsl\"::TONE\n@fragment fn f() -> @location(0) vec4f { return vec4(TONE); }";
    assert!(
        error(&[("a.wgsl", root), ("b.wgsl", "const TONE = 0.5;")])
            .help
            .unwrap()
            .contains("only if it has a type")
    );
}

#[test]
fn an_external_texture_is_refused_by_name() {
    let found = error(&[(
        "a.wgsl",
        "\n@group(0) @binding(0) var t: texture_external;\n@fragment fn f() {}",
    )]);
    assert_eq!((found.code, found.span.unwrap().line), (Code::NagaLacks, 2));
}

#[test]
fn what_would_be_a_riddle_is_explained() {
    for (path, text, words) in [
        ("a.frag", "#version 450\nvoid main() {\u{a0}float x; }", "U+00A0"),
        ("a.wgsl", "\x1b[32mfn main() {}", "U+001B"),
        (
            "a.hlsl",
            "sampler2D s; float4 main(float2 uv : TEXCOORD0) : SV_Target { return tex2D(s, uv); }",
            "SamplerState",
        ),
        (
            "a.hlsl",
            "cbuffer C { float w[99]; float x; }; float4 main() : SV_Target { return w[0] * x; }",
            "multiple of 16",
        ),
    ] {
        let found = error(&[(path, text)]);
        assert!(found.help.as_ref().is_some_and(|help| help.contains(words)), "{found}");
    }
}

#[test]
fn glsl_that_is_newer_than_the_spirv_grammar_is_refused_by_name() {
    let text = r#"#version 450
        #extension GL_EXT_abort : require
        void main() { abortEXT("stop"); }"#;
    let errors = attempt(&Request::new("a.comp"), &files(&[("a.comp", text)])).unwrap_err();
    let names_it =
        |error: &Diagnostic| error.code == Code::WgpuLacks && error.message.contains("AbortKHR");
    assert!(errors.iter().any(names_it), "{errors:#?}");
}

#[test]
fn a_refusal_spells_the_test_of_a_def_in_the_shaders_own_language() {
    let glsl = format!("{GLSL}void main() {{ pixel = vec4(double(gl_FragCoord.x) / 3.0lf); }}");
    let wgsl = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4(f32(f64(at.x) / 3.0lf));
    }";
    let directive = "`#ifdef GPU_HAS_SHADER_F64`";
    let in_wgsl = if cfg!(bevy_0_20) { "`@if(GPU_HAS_SHADER_F64)`" } else { directive };
    for (path, text, advice) in [("a.frag", &*glsl, directive), ("a.wgsl", wgsl, in_wgsl)] {
        let refusals = Target::built_in("webgpu").unwrap().check(&compile(&[(path, text)]));
        let help = refusals[0].help.as_deref().unwrap();
        assert!(help.contains(advice), "{path}: {help}");
    }
}
